"""Pools of real agents, which the master starts and stops with shell commands."""

import json
import re
import urllib.error
import urllib.request
from typing import Any

from benchmarks.farm import PROGRAM
from farm_case import main
from pipeline_case import PipelineCase, is_alive, numbers, stage, wait


class PoolsTest(PipelineCase):
    master_options = ("--grace", "2s")

    def pool(self, *options: object, start: str = "", stop: str = "", name: str = "") -> str:
        """Its label is its name. `start` and `stop` come before the usual commands."""
        name = name or f"pool{next(numbers)}"
        home = f"{self.folder}/$DROVER_AGENT_NAME"
        self.drover(
            "pools", "add", name, "--labels", name, *options,
            "--start", f"echo $DROVER_AGENT_NAME >> {self.folder}/started\n{start}\n"
                       f"{PROGRAM} agent --home {home} & echo $! > {home}.pid",
            "--stop", f"{stop}\nkill $(cat {home}.pid); "
                      f"echo $DROVER_AGENT_NAME >> {self.folder}/stopped")
        self.addCleanup(self.remove, name)
        return name

    def remove(self, pool: str) -> None:
        self.end_builds()
        self.drover("pools", "remove", pool, status=None)
        wait(lambda: self.view(pool) is None, "the pool's end")

    def names(self, file: str) -> list[str]:
        path = self.folder / file
        return path.read_text().split() if path.exists() else []

    def view(self, name: str) -> Any:
        return next((pool for pool in self.json("pools") if pool["name"] == name), None)

    def wait_until_empty(self, pool: str) -> None:
        wait(lambda: not (self.view(pool) or {}).get("machines"), "an empty pool")
        self.assertEqual(set(self.names("stopped")), set(self.names("started")))
        self.assertEqual([agent for agent in self.json("agents") if pool in agent["name"]], [])

    def why(self, build: tuple[str, int], pattern: str) -> None:
        wait(lambda: re.search(pattern, self.farm.show(build)["why"] or ""), pattern)

    def test_it_starts_what_the_queue_needs_up_to_its_limit_and_stops_no_busy_agent(self) -> None:
        pool = self.pool("--max", 3, "--executors", 2, "--idle", "300ms", start=self.gate("boot"))
        job = self.job(steps=[{"sh": self.gate()}], labels=pool)
        self.passes(steps=[{"sh": "true"}], labels="a1")
        self.drover("queue", "pause")
        builds = [self.submit(job) for _ in range(3)]
        self.drover("queue", "resume")
        wait(lambda: len(self.names("started")) >= 2, "two machines")
        self.why(builds[0], f"waiting for an agent of pool {pool}, started [1-9][0-9]* s ago")
        self.assertEqual(len(self.names("started")), 2)
        self.assertNotIn("unmatched", self.drover("doctor", "--json", status=None))
        self.open("boot")
        builds += [self.submit(job) for _ in range(5)]
        self.why(builds[-1], "at its limit of 3")
        self.assertIn(f'drover_pool_machines{{pool="{pool}"}} 3', self.request("/metrics"))
        self.assertEqual((len(self.names("started")), self.names("stopped")), (3, []))
        self.open()
        for build in builds:
            self.succeed(build)
        self.wait_until_empty(pool)

    def request(self, path: str, token: str = "", body: bytes | None = None) -> str:
        headers = {"Authorization": f"Bearer {token or self.farm.token}"}
        try:
            request = urllib.request.Request(self.farm.url + path, body, headers)
            return str(urllib.request.urlopen(request).read().decode())
        except urllib.error.HTTPError as error:
            return str(error.code)

    def test_each_disposable_agent_runs_one_build_with_a_token_that_is_then_spent(self) -> None:
        pool = self.pool("--max", 2, "--once", start=f"echo $DROVER_TOKEN > {self.folder}/token")
        job = self.job(steps=[{"sh": self.note("$NODE_NAME")}], labels=pool, max_concurrent=1)
        for build in [self.submit(job) for _ in range(3)]:
            self.succeed(build)
        self.wait_until_empty(pool)
        self.assertEqual(self.notes(), self.names("started"))
        self.assertEqual(self.request("/api/v1/cluster", self.names("token")[0]), "401")

    def test_a_failing_start_backs_off_and_a_failing_stop_is_tried_again(self) -> None:
        pool = self.pool("--max", 5, "--idle", "1s", start="echo no quota; exit 9",
                         stop=self.fails_once())
        build = self.start(steps=[{"sh": "true"}], labels=pool)
        self.why(build, "which tries again in")
        self.assertRegex(self.drover("doctor", status=None), f"Pool {pool} .* exited with [79]")
        self.assertEqual((self.farm.home / f"pools/{pool}.start.log").read_text(), "no quota\n")
        self.assertLessEqual(len(self.names("started")), 2)
        self.pool("--max", 5, "--idle", "1s", name=pool)
        self.succeed(build)
        self.wait_until_empty(pool)
        self.assertIsNone(self.view(pool)["trouble"])

    def test_a_machine_that_never_comes_or_that_dies_is_stopped(self) -> None:
        never = f"mkdir {self.folder}/first && exit 0"
        pool = self.pool("--max", 1, "--min", 1, "--start-timeout", "3s", start=never)
        wait(lambda: "didn't join within 3s" in (self.view(pool)["trouble"] or ""), "the limit")
        (name,) = wait(lambda: [each for each in self.farm.online() if pool in each], "the second")
        self.passes(steps=[{"sh": f"kill -9 $(cat {self.folder}/{name}.pid)"}], labels="a1")
        wait(lambda: len(self.names("started")) == 3, "a third machine")
        self.assertEqual(self.names("stopped"), self.names("started")[:2])

    def test_no_machine_is_forgotten_when_the_master_dies_in_either_command(self) -> None:
        pool = self.pool("--max", 1, "--idle", "1s", start=self.gate("up"), stop=self.gate("down"))
        build = self.start(steps=[{"sh": "true"}], labels=pool)
        self.arrival("up")
        self.restart_master()
        self.open("up")
        self.succeed(build)
        self.arrival("down")
        self.restart_master()
        self.open("down")
        self.wait_until_empty(pool)
        self.assertEqual(self.names("stopped"), 2 * self.names("started"))

    def test_a_stop_waits_for_a_start_that_has_outlived_its_master(self) -> None:
        pool = self.pool("--max", 1, "--min", 1, start=f"{self.gate()}; {self.note('up')}",
                         stop=self.note("down"))
        self.arrival()
        self.restart_master()
        self.drover("pools", "remove", pool)
        wait(lambda: list(self.farm.home.glob(f"pools/{pool}.stop.log.*")), "the stop")
        self.open()
        self.wait_until_empty(pool)
        self.assertEqual(self.notes(), ["up", "down"])

    def test_a_second_pool_takes_only_what_the_first_has_no_room_for(self) -> None:
        self.drover("queue", "pause")
        pools = [self.pool("--max", most, "--labels", "either", "--idle", "1s", start=self.gate(),
                           name=name) for name, most in (("near", 2), ("remote", 9))]
        job = self.job(steps=[{"sh": "true"}], labels="either")
        builds = [self.submit(job) for _ in range(3)]
        self.drover("queue", "resume")
        wait(lambda: len(self.names("started")) >= 3, "three machines")
        self.why(builds[0], "started ([2-9]|[0-9]{2,}) s ago")
        self.assertEqual([len(self.view(pool)["machines"]) for pool in pools], [2, 1])
        self.open()
        for build in builds:
            self.succeed(build)

    def test_a_removed_pool_keeps_an_agent_for_as_long_as_it_has_a_build_s_workspace(self) -> None:
        pool = self.pool("--max", 1, "--idle", "100ms")
        build = self.start(stage("a", "touch made"), stage("b", "ls made", approval="Go?"),
                           labels=pool, workspace="shared")
        self.asks(build, "b")
        self.drover("pools", "remove", pool)
        wait(lambda: "draining" in self.drover("agents"), "the draining")
        self.drover("approve", *build, "b")
        self.succeed(build)
        wait(lambda: self.view(pool) is None, "the pool's end")
        self.wait_until_empty(pool)
        agent = int((self.folder / f"{self.names('started')[0]}.pid").read_text())
        wait(lambda: not is_alive(agent), "the agent's end")

    def test_an_agent_that_is_kept_ready_gets_the_tools_of_the_pool_s_work(self) -> None:
        tool = self.folder / "tool/bin/warm"
        tool.parent.mkdir(parents=True)
        tool.write_bytes(b"x" * 100_000)
        self.drover("tools", "add", "warm", tool.parents[1])
        pool = self.pool("--max", 2, "--min", 2, start=self.gate())
        build = self.start(steps=[{"sh": "true"}], labels=pool, tools=["warm"])
        wait(lambda: bool(self.view(pool)["waiting"] == 1), "the demand")
        self.open()
        used = self.succeed(build)["agent"]
        (other,) = set(self.names("started")) - {used}
        wait(lambda: other in self.farm.online(), "the other agent")
        wait(lambda: bool(self.json("cache", other)["bytes"] >= 100_000), "its warming")

    def test_wrong_settings_are_refused_and_only_admins_see_the_commands(self) -> None:
        add = ["pools", "add", "odd", "--start", "true", "--stop", "true"]
        for options, words in [(["--max", "0"], "1 to 1000"), (["--max", "1001"], "1 to 1000"),
                               (["--max", "1", "--min", "2"], "above its max"),
                               (["--max", "1", "--idle", "soon"], "--idle"),
                               (["--max", "1", "--labels", "x" * 65], "label"),
                               (["--once"], "--max")]:
            self.assertIn(words, self.refused(*add, *options))
        self.assertIn("no pool", self.refused("pools", "remove", "odd"))
        pool = self.pool("--max", 1)
        token = self.farm.api("tokens", {"role": "user"})["token"]
        self.assertIn("start", self.view(pool))
        self.assertNotIn("start", json.loads(self.request("/api/v1/pools", token))[0])
        self.assertIn("admin", self.refused(*add, "--max", 1, DROVER_TOKEN=token))


if __name__ == "__main__":
    main()
