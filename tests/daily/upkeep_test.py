"""Keeping jobs, builds and agents in order: versions, pins, cancelling all, draining and wiping."""

import json
import os
import pty
import subprocess
import zipfile

from benchmarks.farm import ENVIRONMENT, PROGRAM
from farm_case import main
from pipeline_case import PipelineCase, stage, wait


class UpkeepTest(PipelineCase):
    def definition(self, job: str) -> object:
        return self.farm.api(f"jobs/{job}")["definition"]

    def test_an_exported_job_comes_back_the_same(self) -> None:
        with zipfile.ZipFile(self.folder / "tool.jar", "w") as jar:
            jar.writestr("note", "text")
        jobs = [
            self.job(steps=[{"java": {"classpath": ["tool.jar"], "main": "Tool"}}]),
            self.job(stage("a", 'echo "é\t$X"', matrix={"X": [1, "no"]}, retry={"failure": 2}),
                     stage("b", approval="Go?", lock="l", when='P == "x"', last="true"),
                     parameters={"P": {"default": "x", "choices": ["x", "y"]}}, timeout="90s",
                     cron="@daily", time_zone="UTC", keep={"builds": 3}, env={"E": ""},
                     log={"policy": "durable"}),
            self.job(source={"url": str(self.folder), "file": ".drover.yaml", "poll": "1h"})]
        (self.folder / "tool.jar").unlink()
        before = [self.definition(job) for job in jobs]
        self.drover("jobs", "export", "--into", self.folder / "out")
        for job in jobs:
            file = self.folder / "out" / f"{job}.json"
            self.assertEqual(self.drover("jobs", "export", job), file.read_text())
            self.assertNotIn("changes", self.drover("jobs", "add", file))
            self.assertEqual(len(self.json("jobs", "history", job)), 1)
        self.assertEqual([self.definition(job) for job in jobs], before)
        shortest = json.loads(self.drover("jobs", "export", jobs[0]))
        self.assertEqual(list(shortest), ["name", "steps"])

    def test_a_file_that_replaces_a_job_says_so_and_there_is_a_way_back(self) -> None:
        self.job(name="ci", steps=[{"sh": "echo a"}], cron="@daily")
        first = self.definition("ci")
        token = self.farm.api("tokens", {"role": "admin", "name": "second"})["token"]
        text = self.drover("run", self.file(name="ci", steps=[{"sh": "echo b"}]),
                           DROVER_TOKEN=token)
        self.assertRegex(text, "changes the job ci: cron removed.*@daily.*steps changed")
        self.restart_master()
        self.assertRegex(self.drover("jobs", "history", "ci"), r"\n2 .* second +cron removed")
        self.assertIn("@daily", self.drover("jobs", "export", "ci", "--at", 1))
        self.assertIn("cron added", self.drover("jobs", "revert", "ci", 1))
        self.assertEqual(self.definition("ci"), first)
        for number in range(50):
            self.job(name="ci", steps=[{"sh": f"echo {number}"}])
        versions = [each["version"] for each in self.json("jobs", "history", "ci")]
        self.assertEqual(versions, list(range(53, 3, -1)))
        self.assertIn("no version 3", self.refused("jobs", "revert", "ci", 3))

    def test_a_pinned_build_outlasts_retention(self) -> None:
        job = self.job(steps=[{"sh": "echo evidence"}], keep={"builds": 1})

        def run_until_only(*kept: int) -> None:
            self.succeed(self.submit(job))
            wait(lambda: tuple(each["number"] for each in self.farm.builds(job)) == kept, "a sweep")
        run_until_only(1)
        self.drover("pin", job, 1)
        self.succeed(self.submit(job))
        run_until_only(3, 1)
        self.assertIn("evidence", self.log((job, 1)))
        self.assertEqual([each["number"] for each in self.json("builds", job, "--pinned")], [1])
        self.assertIn("pinned builds", self.refused("jobs", "remove", job))
        self.drover("unpin", job, 1)
        run_until_only(4)

    def test_all_of_a_job_s_builds_are_cancelled_by_those_who_may(self) -> None:
        job, other = (self.job(steps=[{"sh": self.gate()}], labels="a1") for _ in range(2))
        spared = self.submit(other)
        builds = [self.submit(job) for _ in range(520)]
        self.arrival()
        token = self.farm.api("tokens", {"role": "user", "jobs": [other]})["token"]
        self.refused("cancel", job, "--all", DROVER_TOKEN=token)
        self.refused("pin", job, 1, DROVER_TOKEN=token)
        self.drover("cancel", job, status=2)
        self.assertIn("cancelled 520 builds", self.drover("cancel", job, "--all"))
        self.assertEqual({self.end(build)["result"] for build in builds}, {"cancelled"})
        self.open()
        self.succeed(spared)

    def test_draining_waits_for_the_agent_s_builds(self) -> None:
        build = self.start(steps=[{"sh": self.gate()}], labels="a2")
        self.arrival()
        self.addCleanup(self.drover, "agents", "resume", "a2")
        words = [str(PROGRAM), "agents", "drain", "a2", "--wait", "--home", str(self.farm.home)]
        with subprocess.Popen(words, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as drain:
            assert drain.stderr
            self.assertIn("waiting for %s#%d" % build, drain.stderr.readline())
            self.assertIsNone(drain.poll())
            self.open()
        self.assertEqual((drain.returncode, self.farm.show(build)["result"]), (0, "success"))

    def test_removing_a_busy_agent_asks_on_a_terminal(self) -> None:
        self.start_agent("doomed")
        build = self.start(steps=[{"sh": self.gate()}], labels="doomed")
        self.arrival()
        for reply, status in (b"\n", 1), (b"y\n", 0):
            self.assertEqual(self.farm.show(build)["state"], "running")
            keyboard, terminal = pty.openpty()
            os.write(keyboard, reply)
            done = subprocess.run([PROGRAM, "agents", "remove", "doomed", "--home", self.farm.home],
                                  env=ENVIRONMENT, stdin=terminal, capture_output=True, text=True)
            os.close(keyboard)
            os.close(terminal)
            self.assertEqual(done.returncode, status)
            self.assertIn("%s#%d would be lost" % build, done.stderr)
        self.assertEqual(self.end(build)["result"], "lost")

    def test_wiping_takes_one_job_s_idle_workspaces(self) -> None:
        self.commit()
        source = {"url": str(self.folder / "repository"), "poll": "1h"}
        self.job(name="app", steps=[{"sh": "touch mess"}], labels="a1", source=source)
        self.job(name="app-main", steps=[{"sh": "touch order"}], labels="a1")
        self.job(name="busy", steps=[{"sh": f"touch work; {self.gate()}; ls work"}], labels="a1")
        for job in "app", "app-main":
            self.succeed(self.submit(job))
        self.succeed(("app", 1))  # The first look queued it, and it has a workspace too.
        busy = self.submit("busy")
        self.arrival()
        workspaces = self.farm.folder / "a1/workspaces"
        self.assertTrue(list(workspaces.rglob("mess")))
        self.assertIn("its workspace stays", self.drover("agents", "wipe", "a1", "busy"))
        self.drover("agents", "wipe", "a1", "app")
        wait(lambda: not list(workspaces.glob("*/mess")), "the wiping")
        self.assertTrue(list(workspaces.glob("*/order")))
        self.open()
        self.succeed(busy)
        self.succeed(self.submit("app"))


if __name__ == "__main__":
    main()
