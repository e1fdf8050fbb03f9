"""What a team's admin can do, and the ways to others' things that are closed to them.

tests/tools/teams_test.cpp walks the table of routes for what they can see.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

from benchmarks.farm import ENVIRONMENT, PROGRAM
from farm_case import main, needs_sandbox
from pipeline_case import PipelineCase, key, numbers, stage, wait


@needs_sandbox
class TeamsTest(PipelineCase):
    def token(self, teams: str, role: str = "admin") -> str:
        return self.drover("tokens", "create", "--role", role, "--teams", teams).strip()

    def setUp(self) -> None:
        super().setUp()
        self.web = self.token("web")

    def as_web(self, *arguments: object, status: int | None = 0) -> str:
        return self.drover(*arguments, status=status, DROVER_TOKEN=self.web)

    def seen(self, *arguments: object) -> Any:
        return json.loads(self.as_web(*arguments, "--json"))

    def denied(self, *arguments: object) -> str:
        return self.refused(*arguments, DROVER_TOKEN=self.web)

    def set_own_secret(self, name: str, value: str) -> None:
        variables = {"DROVER_HOME": str(self.farm.home), "DROVER_TOKEN": self.web}
        subprocess.run([PROGRAM, "secrets", "set", name], input=value.encode(), check=True,
                       env={**ENVIRONMENT, **variables})

    def test_each_team_has_its_own_names_for_secrets(self) -> None:
        self.secret("KEY", "of-the-farm")
        self.farm.cli("secrets", "set", "KEY", "--team", "finance", given=b"of-finance")
        file = self.file(stage("a", "echo $KEY | rev"), secrets=["KEY"])
        self.assertIn("`drover secrets set KEY --team web`", self.as_web("jobs", "add", file))
        self.assertIn("needs the secret web/KEY", self.denied("run", file.stem))
        self.assertIn("KEY --team web", self.as_web("doctor", status=None))
        self.set_own_secret("KEY", "of-the-web")
        self.assertIn("bew-eht-fo", self.as_web("run", file.stem))
        self.assertEqual([(one["team"], one["jobs"]) for one in self.seen("secrets")
                          if one["name"] == "KEY"], [("web", [file.stem])])
        self.assertIn("bew-eht-fo", self.drover("run", file))  # The farm's admin leaves it theirs.
        self.assertIn("web", self.denied("secrets", "remove", "KEY", "--team", "finance"))
        self.assertIn(file.stem, self.as_web("secrets", "remove", "KEY"))
        self.assertEqual([one["team"] for one in self.json("secrets") if one["name"] == "KEY"],
                         [None, "finance"])

    def test_a_definition_leads_to_nothing_of_others(self) -> None:
        theirs = self.job(stage("a"), team="finance")
        self.drover("mirrors", "add", "private", f"file://{self.folder}", "--teams", "finance")
        self.drover("mirrors", "add", "private", f"file://{self.folder}/")
        cases: list[tuple[dict[str, object], str]] = [
            ({"team": "finance"}, "name one of this token's teams: web"),
            ({"name": theirs}, "is not free"),
            ({"after": [{"job": theirs, "inputs": True}]}, "team web has no job"),
            ({"mirrors": ["private"]}, "needs the mirror private"),
            ({"source": {"url": str(self.farm.home / "repositories")}}, "https://"),
            ({"source": {"url": "git@127.0.0.1:finance.git"}}, "https://")]
        for keys, words in cases:
            for command in ["jobs", "add"], ["run"]:
                self.assertIn(words, self.denied(*command, self.file(stage("a"), **keys)))
        self.assertEqual(self.seen("mirrors"), [])
        step = {"git": {"url": str(self.folder), "is_source": True}}
        with self.assertRaisesRegex(ConnectionError, "only the master marks"):
            self.farm.api("jobs/sly/builds",
                          {"job": {"format": 1, "name": "sly", "team": "web", "steps": [step]}})
        self.job(stage("a"), team="finance", mirrors=["private"])
        self.assertIn("of team finance uses", self.refused(
            "mirrors", "add", "private", f"file://{self.folder}", "--teams", "web"))

    def test_a_job_that_has_moved_brings_neither_secrets_nor_workspace_nor_followers(self) -> None:
        self.farm.cli("secrets", "set", "OLD", "--team", "finance", given=b"of-finance")
        first = self.passes(stage("a", "echo $OLD > kept"), team="finance", secrets=["OLD"],
                            labels="a1")
        follower = self.job(stage("a"), team="finance", after=[first["job"]])
        self.job(stage("a", "[ ! -e kept ]"), name=first["job"], team="web", labels="a1")
        self.assertIn("has changed its team", self.denied("retry", *key(first), "--all"))
        self.as_web("run", first["job"])
        self.assertEqual(self.json("builds", follower), [])

    def test_steps_are_confined_unless_the_agent_is_the_teams_own(self) -> None:
        self.commit()
        name = f"own{next(numbers)}"
        self.start_agent(name)
        look = f"if [ -e {self.farm.folder / name}/agent.key ]; then echo open; fi"
        file = self.file(stage("a", look), labels=name)
        self.assertNotIn("\nopen\n", self.as_web("run", file))
        self.denied("run", self.file(stage("a", self.checkout())))
        self.drover("agents", "reserve", name, "--teams", "web,shop")
        self.assertNotIn("\nopen\n", self.as_web("run", file))
        self.assertIn(["web"], [agent["teams"] for agent in self.seen("agents")])
        self.drover("agents", "reserve", name, "--teams", "web")
        self.restart_master()
        self.assertIn("\nopen\n", self.as_web("run", file))

        waiting = self.start(stage("a"), labels=name)
        self.reach(waiting, "a", "queued", "reserved for other teams")
        self.drover("agents", "reserve", name, "--teams", "finance")
        self.assertNotIn(name, self.as_web("agents"))
        self.drover("agents", "reserve", name)
        self.succeed(waiting)

    def test_a_pool_starts_agents_only_for_its_teams(self) -> None:
        home = f"{self.folder}/$DROVER_AGENT_NAME"
        self.drover("pools", "add", "theirs", "--teams", "shop", "--labels", "big", "--max", 1,
                    "--start", f"setsid {PROGRAM} agent --home {home} & echo $! > {home}.pid",
                    "--stop", f"kill $(cat {home}.pid) || true")
        self.addCleanup(self.drover, "pools", "remove", "theirs")
        other = self.start(stage("a"), labels="big", team="web")
        self.reach(other, "a", "queued", "no online agent matches big")
        self.passes(stage("a"), labels="big", team="shop")
        self.reach(other, "a", "queued", "reserved for other teams")
        self.assertEqual(self.seen("pools"), [])
        self.assertIn(f"{other[0]} 1 can't start", self.drover("doctor", status=None))

    def test_a_lock_does_not_tell_who_holds_it(self) -> None:
        holder = self.start(stage("a", "sleep 99"), lock="database", team="finance")
        self.reach(holder, "a", "running")
        waiting = self.start(stage("a"), lock="database", team="web")
        self.reach(waiting, "a", "queued", "which a build of another team holds")
        self.assertIn("no unfinished builds", self.refused(
            "jobs", "add", self.file(stage("a"), name=holder[0], team="web")))
        self.assertEqual([self.seen("status")[count] for count in ("queued", "running")], [1, 0])

    def test_a_destination_that_is_away_holds_up_no_other_team(self) -> None:
        for team in "web", "shop":
            self.farm.cli("secrets", "set", "CHAT", "--team", team, given=b"http://127.0.0.1:1/")
            self.passes(stage("a"), team=team, notify=[{"on": "always", "url_secret": "CHAT"}])
        self.assertEqual([line["waiting"] for line in self.json("outbox")], [1, 1])

    def test_tokens_reach_no_further_than_their_maker(self) -> None:
        self.denied("tokens", "create", "--role", "viewer")
        for teams in "web,finance", "":
            self.denied("tokens", "create", "--role", "viewer", "--teams", teams)
        self.denied("tokens", "create", "--role", "agent", "--teams", "web")
        self.as_web("tokens", "create", "--role", "user", "--teams", "web", "--name", "bot")
        self.assertEqual({tuple(token["teams"]) for token in self.seen("tokens")}, {("web",)})
        self.assertIn("there is no token", self.denied("tokens", "revoke", "admin"))
        self.as_web("tokens", "revoke", "bot")
        self.assertEqual([entry["deed"] for entry in self.seen("audit")[:2]],
                         ["DELETE /api/v1/tokens/bot", "POST /api/v1/tokens"])
        self.assertNotIn("admin", [entry["who"] for entry in self.seen("audit")])

    def test_a_token_for_several_teams_must_name_one(self) -> None:
        self.web = self.token("web,shop")
        self.assertIn("shop, web", self.denied("jobs", "add", self.file(stage("a"))))
        self.as_web("run", self.file(stage("a"), team="shop"))

    def test_a_backup_keeps_it_all(self) -> None:
        self.set_own_secret("KEPT", "through-a-backup")
        job = self.job(stage("a"), team="web", secrets=["KEPT"])
        self.drover("backup", self.folder / "backup")
        home = self.folder / "restored"
        self.drover("restore", self.folder / "backup", "--home", home)
        master = self.farm.launch("restored", [PROGRAM, "master", "--home", home, "--local-agents",
                                               1, "--http=127.0.0.1:0", "--cluster=127.0.0.1:0"])
        self.addCleanup(master.kill)
        wait(Path(home / "endpoints.json").exists, "the master")
        self.drover("queue", "resume", DROVER_HOME=str(home))
        self.drover("run", job, DROVER_HOME=str(home), DROVER_TOKEN=self.web)
        self.refused("queue", "pause", DROVER_HOME=str(home), DROVER_TOKEN=self.web)


if __name__ == "__main__":
    main()
