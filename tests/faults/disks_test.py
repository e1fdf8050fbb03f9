"""What builds can do to an agent's disk: mount on it, leave root's files on it, and fill it.

The tests run in a mount namespace of their own, and so they need to be root.
"""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from benchmarks.farm import Build, Farm
from benchmarks.measure import until
from farm_case import IS_ISOLATED, isolate, main

NOBODY = 65534


@unittest.skipUnless(IS_ISOLATED, "it takes root to mount, and to act as another user")
class DiskCase(unittest.TestCase):
    def setUp(self) -> None:
        self.farm = self.enterContext(Farm())
        self.home = self.farm.folder / "a"
        self.home.mkdir()

    def mount(self, place: Path, *words: str) -> None:
        subprocess.run(["mount", *words, place], check=True)
        self.addCleanup(lambda: subprocess.run(["umount", "--lazy", place]))

    def ending(self, build: Build) -> Any:
        until(lambda: bool(self.farm.show(build)["state"] == "finished"), "the build's end")
        return self.farm.show(build)

    def result_of(self, job: str) -> tuple[str, str]:
        record = self.ending(self.farm.submit(job))
        return record["result"], record["why"] or ""

    def findings(self) -> str:
        return json.dumps(self.farm.api("doctor"))


class Mounts(DiskCase):
    def test_no_deletion_crosses_a_mount_point(self) -> None:
        self.farm.add_agents(["a"])
        places = ["$WORKSPACE_TMP/m", "$WORKSPACE_TMP", "$WORKSPACE/deep/m", "$WORKSPACE"]
        for index, place in enumerate(places):
            with self.subTest(place):
                precious = self.farm.folder / f"precious{index}/file"
                precious.parent.mkdir()
                precious.touch()
                script = (f'test -z "$(ls -A)$(ls -A $WORKSPACE_TMP)"; mkdir -p {place}; '
                          f"mount --bind {precious.parent} {place}")
                job = self.farm.add_job(f"job{index}", script, clean=True)
                for _ in range(3):
                    self.assertEqual(self.result_of(job), ("success", ""))
                    self.assertTrue(precious.exists())
        until(lambda: "undeletable-files" in self.findings(), "the doctor")

    def test_nor_does_the_repair_of_a_tool(self) -> None:
        self.farm.add_agents(["a"])
        precious, tool = self.farm.folder / "precious/file", self.farm.folder / "tool/bin/file"
        for file in precious, tool:
            file.parent.mkdir(parents=True)
            file.write_text(file.parent.name)
        self.farm.cli("tools", "add", "tool", tool.parent.parent)
        script = 'grep bin ${tool:tool}/bin/file; mount --bind "$PRECIOUS" ${tool:tool}/bin'
        env = {"PRECIOUS": str(precious.parent)}
        job = self.farm.add_job("job", script, tools=["tool"], env=env)
        for _ in range(2):
            self.assertEqual(self.result_of(job), ("success", ""))
        self.assertEqual(precious.read_text(), "precious")


class OtherUsersFiles(DiskCase):
    def setUp(self) -> None:
        super().setUp()
        self.farm.folder.chmod(0o755)
        os.chown(self.home, NOBODY, NOBODY)
        program = shutil.copy(os.environ["DROVER"], self.farm.folder)  # Where nobody can run it.
        setpriv = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
        as_nobody = f'shift; exec {setpriv} "$0" "$@"'
        self.farm.start_agent("a", prefix=["sh", "-c", as_nobody, program])
        until(lambda: "a" in self.farm.online(), "the agent")

    def test_they_are_set_aside_and_reported(self) -> None:
        job = self.farm.add_job("job", 'test -z "$(ls -A)"', clean=True)
        self.assertEqual(self.result_of(job), ("success", ""))
        for folder in ("workspaces/job/target", "workspaces/-tmp/job/socket"):
            (self.home / folder / "inner").mkdir(parents=True)
        os.chown(self.home / "workspaces/-tmp/job", NOBODY, NOBODY)
        for _ in range(2):
            self.assertEqual(self.result_of(job), ("success", ""))
        until(lambda: "and 1 more" in self.findings(), "the doctor")

    def test_an_agent_that_cannot_prepare_builds_stops_taking_them(self) -> None:
        job = self.farm.add_job("job", "true")
        self.assertEqual(self.result_of(job), ("success", ""))
        os.chown(self.home / "workspaces/-tmp", 0, 0)
        self.assertIn("cannot prepare the workspace", self.result_of(job)[1])
        builds = [self.farm.submit(job) for _ in range(3)]
        self.farm.add_agents(["b"])
        self.assertEqual([self.ending(build)["agent"] for build in builds], ["b"] * 3)
        self.assertIn("cannot prepare the workspace", self.findings())


class FullDisk(DiskCase):
    FLOOD = "cat /dev/zero > fill || true; seq 2000000"

    def setUp(self) -> None:
        super().setUp()
        self.mount(self.home, "-t", "tmpfs", "-o", "size=16m", "small")
        self.farm.add_agents(["a"])

    def test_a_timeout_ends_the_wait_for_room(self) -> None:
        result, why = self.result_of(self.farm.add_job("job", self.FLOOD, timeout="2s"))
        self.assertEqual(result, "timeout")
        self.assertIn("full disk", why)

    def test_a_cancel_does_and_the_finally_steps_can_make_room(self) -> None:
        cleanup = {"finally": [{"sh": "rm fill; echo tidied"}]}
        build = self.farm.submit(self.farm.add_job("job", self.FLOOD, **cleanup))
        until(lambda: "waiting for room" in (self.farm.show(build)["why"] or ""), "the reason")
        self.farm.cli("cancel", *build)
        self.assertEqual(self.ending(build)["result"], "cancelled")
        self.assertIn(b"tidied\n", self.farm.cli("logs", "job", "latest"))
        self.assertEqual(self.result_of(self.farm.add_job("next", "true")), ("success", ""))


if __name__ == "__main__":
    isolate()
    main()
