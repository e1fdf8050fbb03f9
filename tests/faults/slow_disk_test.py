"""On a slow disk the master shares syncs and commits ahead, and keeps every promise meanwhile."""

import contextlib
import os
import re
import sqlite3
import unittest
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from benchmarks.disks import Ext4, slowed
from benchmarks.farm import Build, scratch
from benchmarks.measure import until
from farm_case import IS_ISOLATED, isolate, main

NUMBERS = "".join(f"{number}\n" for number in range(1, 5001)).encode()


@unittest.skipUnless(IS_ISOLATED, "it takes root, and a loop device")
class SlowDisk(unittest.TestCase):
    def setUp(self) -> None:
        image = self.enterContext(scratch()) / "image"
        Ext4.make(image, "128M")
        self.ext4 = self.enterContext(Ext4(image, self.enterContext(scratch())))
        self.disk = self.enterContext(slowed(str(self.ext4.folder), is_serial=True))
        self.farm = self.enterContext(self.disk.farm())
        self.notes = self.farm.folder / "notes"
        self.notes.touch()

    def metric(self, name: str) -> int:
        page = urllib.request.urlopen(urllib.request.Request(
            f"{self.farm.url}/metrics", headers={"Authorization": f"Bearer {self.farm.token}"}
        )).read().decode()
        return int(re.findall(rf"(?m)^drover_{name} (\d+)$", page)[0])

    def submit(self, job: str, count: int) -> list[Build]:
        with ThreadPoolExecutor(count) as pool:
            return sorted(pool.map(self.farm.submit, [job] * count))

    def lose_power(self) -> None:
        self.farm.kill_master()
        self.ext4.lose_power()
        self.farm.start_master()

    def test_many_builds_share_a_few_syncs_and_outlast_a_power_cut(self) -> None:
        self.farm.add_agents(["a"], "--executors=30")
        job = self.farm.add_job("job", "seq 5000 | tee out", artifacts=["out"])
        before = self.disk.syncs()
        builds = self.submit(job, 30)
        for build in builds:
            self.farm.finish(build)
        self.assertLess(self.disk.syncs() - before, 30)
        self.assertGreater(self.metric("sync_barriers_total"), 0)
        self.lose_power()
        for build in builds:
            self.assertIn(NUMBERS, self.farm.cli("logs", *build))
            artifact = self.farm.get("jobs/%s/builds/%d/artifacts/out" % build)
            self.assertEqual(artifact.read(), NUMBERS)

    def rows(self, table: str) -> int:
        with contextlib.closing(sqlite3.connect(self.farm.home / "state.db")) as store:
            return int(store.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def test_a_log_is_whole_with_its_tail_in_the_store_and_once_that_has_gone(self) -> None:
        self.farm.add_agents(["a"])
        build = self.farm.submit(self.farm.add_job("job", "seq 5000"))
        self.farm.finish(build)
        log = self.farm.cli("logs", *build)
        self.assertIn(NUMBERS, log)
        self.farm.kill_master()
        self.assertEqual(self.rows("tails"), 1)
        file = self.farm.home / "builds/job/1.log"
        file.unlink()  # The worst that a power cut can do.
        self.farm.start_master()
        self.assertEqual(self.farm.cli("logs", *build), log)
        until(lambda: self.rows("tails") == 0, "the janitor", 60)
        self.lose_power()
        self.assertEqual(file.read_bytes(), log)

    def test_a_master_that_is_stopped_leaves_no_queued_build_in_doubt(self) -> None:
        self.farm.add_agents(["a"])
        self.submit(self.farm.add_job("job", "sleep 0.5"), 20)
        until(lambda: self.rows("reservations") > 1, "reservations", 60)
        self.farm.master.terminate()
        self.farm.master.wait()
        self.assertEqual(self.rows("reservations"), 0)

    def test_what_is_sent_ahead_of_its_commit_runs_once_through_power_cuts(self) -> None:
        self.farm.add_agents(["a", "b"])
        steps = [{"sh": f"echo $JOB_NAME $BUILD_NUMBER $STAGE_NAME >> {self.notes}; seq 5000; "
                        "sleep 0.3"}]
        self.farm.add_job("plain", steps=steps)
        self.farm.add_job("line", stages=[{"name": name, "steps": steps} for name in "abcd"])
        builds = self.submit("line", 1) + self.submit("plain", 40)
        for _ in range(2):
            until(lambda: self.metric("reserved_starts_total") >= 2, "reserved starts", 60)
            self.lose_power()
        for build in builds:
            self.farm.finish(build)
            self.assertEqual(self.farm.cli("logs", *build).count(NUMBERS),
                             4 if build[0] == "line" else 1)
        notes = self.notes.read_text().splitlines()
        self.assertEqual((len(notes), len(set(notes))), (44, 44))


if __name__ == "__main__":
    if os.path.exists("/dev/loop-control"):
        isolate()
    main()
