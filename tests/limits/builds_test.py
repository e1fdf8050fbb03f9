"""The limits that a build meets on its agent, and those on reading what it has left."""

import json

from benchmarks.trial import KIB, MIB
from farm_case import main
from limit_case import Clock, LimitCase, needs_faketime
from pipeline_case import stage, wait


class BuildLimits(LimitCase):
    def setUp(self) -> None:
        super().setUp()
        self.start()

    def log_of(self, *steps: object, **keys: object) -> str:
        """Of the job `job`, whose build must succeed."""
        self.farm.add_agents(["a"])
        build = self.farm.submit(self.farm.add_job("job", *steps, **keys))
        self.farm.finish(build)
        return self.farm.cli("logs", *build).decode()

    @needs_faketime
    def test_a_stage_fails_if_its_service_is_not_ready_in_two_minutes(self) -> None:
        clock, asked = Clock(self.folder), self.folder / "asked"
        variables = clock.variables | {"FAKETIME_ONLY_CMDS": "drover"}
        variables |= self.stand_in("podman", f"""case "$*" in
            *State.Pid*) sleep 600 > /dev/null 2>&1 & echo "{{\\"pid\\": $!, \\"env\\": []}}" ;;
            *State.Running*) echo true ;;
            *is-ready) echo >> {asked}; exit 1 ;;
            *" logs "*) echo still starting ;;
            esac""")
        asked.touch()
        # Under another name the agent keeps the real clock, and only its keeper gets this one.
        self.farm.start_agent("a", prefix=["env", *map("=".join, variables.items()),
                                           "bash", "-c", 'exec -a agent "$@"', "bash"])
        build = self.farm.submit(self.farm.add_job("job", "true", image="localhost/a", services=[
            {"name": "db", "image": "localhost/a", "ready": "is-ready"}]))
        wait(asked.read_text, "a question")
        clock.run_ahead(120)
        record = self.end(build)
        self.assertEqual(record["result"], "failure")
        self.assertIn("the service db was not ready after 2 min", record["why"])
        self.assertIn(b"still starting", self.farm.cli("logs", *build))

    def test_a_log_has_twenty_remarks_on_artifacts_and_counts_the_rest(self) -> None:
        log = self.log_of("true", artifacts=[f"absent{number}" for number in range(22)])
        self.assertEqual(log.count("No file matches the artifact glob"), 20)
        self.assertIn("2 more remarks on artifacts are not shown", log)

    def test_an_artifact_with_a_path_of_more_than_3_kib_is_left_out(self) -> None:
        folder = "out/" + ("a" * 250 + "/") * 12
        longest = folder.ljust(3 * KIB, "b")
        log = self.log_of(f"mkdir -p {folder}; touch {longest} {longest}b", artifacts=["out"])
        self.assertEqual(log.count("out of the artifacts"), 1)
        self.assertEqual([file["path"] for file in self.farm.api("jobs/job/builds/1/artifacts")],
                         [longest])

    def test_locks_that_differ_only_past_128_bytes_are_one(self) -> None:
        self.farm.add_agents(["a"], "--executors=3")
        self.farm.add_job("job", "sleep 600", lock="${LOCK}", parameters={"LOCK": ""})
        for name in "a" * 128 + "1", "a" * 128 + "2", "a" * 127 + "3":
            self.farm.api("jobs/job/builds", {"parameters": {"LOCK": name}})
        wait(lambda: all(self.farm.show(("job", number))["state"] == "running"
                         for number in (1, 3)), "a build for each lock")
        self.assertEqual(self.farm.show(("job", 2))["state"], "queued")

    def test_a_thousand_tests_are_listed_unless_json_is_asked_for(self) -> None:
        self.log_of("""{ echo '<testsuite>'; seq -f '<testcase name="case%g"/>' 1001
                         echo '</testsuite>'; } > report.xml""", tests=["report.xml"])
        table = self.farm.attempt("tests", "job", 1)
        self.assertEqual(table.stdout.count(b"case"), 1000)
        self.assertIn(b"these are the first 1000", table.stderr)
        self.assertEqual(self.farm.cli("tests", "job", 1, "--json").count(b'"case1001"'), 1)

    def test_a_long_line_is_searched_in_pieces_and_cut_around_its_match(self) -> None:
        self.log_of(stages=[stage("a", "printf '%0494d%s\\n' 0 needle 0 needles; "
                                       f"printf '%0{2 * MIB}dneedle%01000d\\n' 0 0")])
        whole, cut, far = (match["text"] for match in json.loads(
            self.farm.cli("grep", "0needle", "job", "--json")))
        self.assertEqual(whole, "0" * 494 + "needle")
        self.assertEqual(cut, "0" * 251 + "needles")
        self.assertEqual(far, ("0" * 251 + "needle").ljust(500, "0"))

    def test_an_agent_keeps_the_folders_of_128_unused_tools(self) -> None:
        tools = self.farm.folder / "a/cache/v1/tools"
        for number in range(128):
            (tools / f"old{number}-{0:016}").mkdir(parents=True)
        (self.folder / "file").write_text("content")
        self.farm.cli("tools", "add", "new", self.folder)
        self.log_of("true", tools=["new"])
        wait(lambda: len([*tools.glob("old*-" + "0" * 16)]) == 127, "a folder to go")
        self.assertEqual(len([*tools.glob("new-*")]), 1)


main()
