"""Two masters, and all the ways in which the lease passes from one to the other."""

import json
import subprocess
import unittest

from benchmarks import takeovers
from benchmarks.farm import PROGRAM, Build
from benchmarks.measure import until
from benchmarks.services import Bucket, Postgres, status_at
from benchmarks.shared_farm import SharedFarm
from farm_case import main
from services_case import await_log, findings, log_of, needs_services, numbers


@needs_services
class TakeoverTest(unittest.TestCase):
    farm: SharedFarm

    @classmethod
    def setUpClass(cls) -> None:
        farm = cls.farm = cls.enterClassContext(SharedFarm(has_relays=True))
        assert farm.masters[0].from_agents
        farm.add_agents(["a1"], "--executors=2", f"--connect={farm.masters[0].from_agents.address}")
        farm.cli("secrets", "set", "WORD", given=b"sesame")
        (farm.folder / "tool/bin").mkdir(parents=True)

    def begin(self, name: str) -> Build:
        """A pipeline that needs a secret, a new tool and an earlier stage's file, once it goes on.
        Its agent has freed the start of its log."""
        farm = self.farm
        (farm.folder / "tool/bin/greet").write_text(f"#!/bin/sh\necho {name}\n")
        (farm.folder / "tool/bin/greet").chmod(0o755)
        farm.cli("tools", "add", "greeter", farm.folder / "tool")
        wait = f"until [ -e {farm.folder / name} ]; do sleep 0.05; done"
        farm.add_job(name, log={"policy": "durable"}, stages=[
            {"name": "make", "steps": [{"sh": "seq 1000 > out"}], "artifacts": ["out"]},
            {"name": "wait", "steps": [
                {"sh": f"echo >> {farm.folder}/{name}.starts; seq 200000; {wait}; seq 200000"}]},
            {"name": "use", "inputs": ["make"], "tools": ["greeter"], "secrets": ["WORD"],
             "steps": [{"sh": "greet; cat out; echo $WORD | rev"}]}])
        build = farm.submit(name)
        await_log(farm, build, b"\n200000\n")
        return build

    def end(self, build: Build) -> None:
        (self.farm.folder / build[0]).touch()
        until(lambda: bool(self.farm.show(build)["result"]), "the build", 60)
        self.farm.finish(build)
        ending = f"{build[0]}\n".encode() + numbers(1000) + b"emases\n"
        self.assertTrue(log_of(self.farm, build) == 2 * numbers(200000) + ending)
        self.assertEqual((self.farm.folder / f"{build[0]}.starts").read_text(), "\n")
        self.assertNotIn(b"--:--", self.farm.cli("logs", *build, "--timestamps"))

    def survive(self, fault: takeovers.Fault) -> None:
        farm = self.farm
        build = self.begin(fault.__name__)
        with open(farm.folder / "followed", "wb") as output:
            follower = subprocess.Popen([PROGRAM, "logs", build[0], "--follow"], stdout=output,
                                        env=farm.environment())
        until(lambda: b"\n200000\n" in (farm.folder / "followed").read_bytes(), "the follower", 60)
        former = farm.leader()
        fault(farm, former)
        farm.leader(other_than=former)
        self.end(build)
        self.assertEqual(follower.wait(60), 0)
        self.assertTrue((farm.folder / "followed").read_bytes() == farm.cli("logs", *build))
        takeovers.recover(farm, former)
        self.assertEqual(status_at(former.http, "/api/v1/jobs"), 503)

    def test_builds_and_followers_outlive_the_masters_machine(self) -> None:
        former = self.farm.leader()
        staged = self.farm.add_job("staged", "echo begun; sleep 600", log={"policy": "staged"})
        build = self.farm.submit(staged)
        until(lambda: [*self.farm.staging.rglob("staged#*")], "the staged log")
        (folder,) = {file.parent for file in self.farm.staging.rglob("staged#*")}
        self.survive(takeovers.kill)
        self.farm.cli("cancel", *build)
        self.assertFalse(folder.exists(), f"{former.home} stands by with staged logs")

    def test_they_leave_a_master_that_is_frozen(self) -> None:
        self.survive(takeovers.freeze)

    def test_they_leave_a_master_that_is_cut_off_from_the_database(self) -> None:
        self.survive(takeovers.part_from_database)

    def test_a_handover_waits_for_the_successor_and_either_home_leads_there(self) -> None:
        farm = self.farm
        build, former = self.begin("handover"), farm.leader()
        token = farm.folder / "admin.token"
        token.write_text(farm.token)
        done = farm.attempt("handover", "--home", former.home, "--token-file", token)
        self.assertIn(f"farm now, at http://{farm.other(former).http}".encode(), done.stderr)
        self.assertEqual(farm.other(former).health(), 200)
        self.end(build)
        takeovers.recover(farm, former)
        masters = json.loads(farm.cli("masters", "--json", "--home", former.home,
                                      "--token-file", token))
        self.assertEqual([(one["state"], one["url"]) for one in masters], [
            ("active", f"http://{farm.other(former).http}"), ("standby", f"http://{former.http}")])
        refusal = farm.attempt("status", "--url", masters[1]["url"]).stderr
        self.assertIn(b"stands by for http://", refusal)
        self.assertIn("handover", farm.cli("audit").decode())

    def test_without_a_standby_there_is_no_handover_and_a_restart_waits_for_nobody(self) -> None:
        farm = self.farm
        leader = farm.leader()
        farm.other(leader).kill()
        until(lambda: "no-standby" in findings(farm), "the doctor", 30)
        self.assertIn(b"no standby is ready", farm.attempt("handover").stderr)
        leader.kill()
        farm.start(leader)
        self.assertEqual(leader.health(), 200)
        takeovers.recover(farm, farm.other(leader))

    def test_an_outage_of_either_service_refuses_changes_and_passes(self) -> None:
        farm = self.farm
        services: dict[str, Postgres | Bucket] = {"database": farm.database, "bucket": farm.bucket}
        for kind, service in services.items():
            build, leader = self.begin(kind), farm.leader()
            service.stop()
            until(lambda: f"failing-{kind}" in findings(farm), "the doctor", 30)
            blamed = {found for found in findings(farm) if found.startswith("failing-")}
            self.assertEqual(blamed, {f"failing-{kind}"})
            self.assertIn(f"the {kind}".encode(), farm.attempt("queue", "pause").stderr)
            (farm.folder / kind).touch()
            until(lambda: not farm.api("agents")[0]["busy"], "the steps to end", 30)
            service.start()
            self.assertIs(farm.leader(), leader)
            self.end(build)
            self.assertFalse(farm.api("status")["queue_paused"])

    def test_a_lost_admin_token_is_replaced_from_any_home(self) -> None:
        farm = self.farm
        home = farm.other(farm.leader()).home
        farm.cli("tokens", "recover", "--home", home)
        former, farm.token = farm.token, (home / "admin.token").read_text().strip()
        until(lambda: farm.attempt("status").returncode == 0, "the new token", 30)
        (farm.folder / "former.token").write_text(former)
        self.assertNotEqual(
            farm.attempt("status", "--token-file", farm.folder / "former.token").returncode, 0)
        takeovers.recover(farm, farm.other(farm.leader()))


main()
