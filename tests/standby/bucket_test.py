"""A master with a bucket and no database."""

import json
import shutil
import unittest

from benchmarks.farm import Farm, scratch
from benchmarks.measure import until
from benchmarks.services import Bucket
from farm_case import main
from services_case import await_log, log_of, needs_services, numbers

REPORT = "<testsuite name='s'><testcase name='t'><failure message='no'/></testcase></testsuite>"


@needs_services
class BucketTest(unittest.TestCase):
    farm: Farm
    bucket: Bucket

    @classmethod
    def setUpClass(cls) -> None:
        """The farm has a build before it has a bucket."""
        place = cls.enterClassContext(scratch())
        farm = cls.farm = cls.enterClassContext(Farm())
        cls.bucket = Bucket(farm, place)
        farm.add_agents(["a1"])
        farm.finish(farm.submit(farm.add_job("early", "seq 5000 | tee out", artifacts=["out"])))
        farm.options = "--storage", "s3://farm/team=a/ci/", "--storage-cache", "1MiB"
        farm.variables = cls.bucket.variables()
        cls.restart()

    @classmethod
    def restart(cls) -> None:
        cls.farm.kill_master()
        shutil.rmtree(cls.farm.home / "jars" if (cls.farm.home / "services.json").exists()
                      else cls.farm.home / "jars/uploads")
        cls.farm.start_master()

    def keys(self, job: str) -> list[str]:
        return [key.split("/", 4)[4] for key in self.bucket.keys(f"team%3Da/ci/builds/{job}/")]

    def test_what_the_home_had_has_moved(self) -> None:
        self.assertEqual(log_of(self.farm, ("early", 1)), numbers(5000))
        self.assertEqual(self.farm.cli("artifacts", "early", "--path", "out"), numbers(5000))

    def test_a_staged_log_is_one_upload_and_keeps_its_times(self) -> None:
        job = self.farm.add_job("staged", "echo a; sleep 1; echo b", log={"policy": "staged"})
        self.farm.finish(self.farm.submit(job))
        self.assertEqual(len(self.keys(job)), 1)
        stamped = self.farm.cli("logs", job, "--timestamps")
        self.restart()
        self.assertEqual(self.farm.cli("logs", job, "--timestamps"), stamped)

    def test_a_large_log_leaves_the_cache_and_comes_back(self) -> None:
        farm = self.farm
        build = farm.submit(farm.add_job("large", "seq 10000000", log={"policy": "staged"}))
        farm.finish(build)
        self.assertEqual(len(self.keys("large")), 2)
        until(lambda: not (farm.home / "builds/large/1.log").exists(), "the cache to shrink", 60)
        self.assertTrue(numbers(10_000_000) in farm.cli("logs", *build))

    def test_a_running_log_and_reports_and_tools_need_nothing_of_the_home(self) -> None:
        farm = self.farm
        (farm.folder / "tool").mkdir()
        for number in range(1100):  # More than one page of a listing.
            (farm.folder / f"tool/{number}").write_text(f"{number}\n")
        farm.cli("tools", "add", "many", farm.folder / "tool")
        wait = f"until [ -e {farm.folder}/go ]; do sleep 0.05; done"
        script = f'seq 300000; {wait}; echo "{REPORT}" > r'
        build = farm.submit(farm.add_job("long", script, tests=["r"], log={"policy": "durable"}))
        await_log(farm, build, b"\n300000\n")
        self.restart()
        (farm.folder / "go").touch()
        until(lambda: bool(farm.show(build)["result"]), "the build", 60)
        self.restart()
        self.assertEqual(log_of(farm, build), numbers(300000))
        self.assertEqual(json.loads(farm.cli("tests", *build, "--json"))["failed"], 1)
        self.assertEqual(len(list((farm.home / "jars").glob("*.jar"))), 1101)

    def test_retention_deletes_there_and_a_sweep_takes_only_its_own_leftovers(self) -> None:
        farm = self.farm
        job = farm.add_job("brief", "touch out", artifacts=["out"], keep={"builds": 1})
        for _ in range(2):
            farm.finish(farm.submit(job))
        until(lambda: {key[0] for key in self.keys(job)} == {"2"}, "retention", 60)
        kept = [*self.keys(job), "8.log/0-1.99999999999", "notes.txt"]
        for name in "7.log/0-1.5", *kept[-2:]:
            self.bucket.put(f"team%3Da/ci/builds/brief/{name}", farm.folder / "brief.json")
        self.restart()
        until(lambda: sorted(self.keys(job)) == sorted(kept), "the sweep", 60)


main()
