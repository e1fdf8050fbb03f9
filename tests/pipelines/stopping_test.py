"""Cancels, timeouts and approvals."""

from farm_case import main
from pipeline_case import PipelineCase, is_alive, results, stage, stages


class Stopping(PipelineCase):
    def test_a_cancel_ends_stages_in_every_state(self) -> None:
        build = self.start(
            stage("done"), stage("runs", self.gate(), lock="l", last=self.note("finally")),
            stage("waits"), stage("always", self.note(), run_on="always"),
            stage("queued", needs=[], labels="nobody"), stage("asks", needs=[], approval="Go?"),
            stage("locked", needs=["done"], lock="l"))
        step = self.arrival()
        self.drover("cancel", *build)
        record = self.end(build)
        self.assertEqual((record["result"], self.notes()), ("cancelled", ["finally"]))
        self.assertFalse(is_alive(step))
        for each in record["stages"][1:]:
            self.assertIn(each["result"], ["cancelled", "skipped"], each["name"])
            self.assertIn("cancel", each["why"], each["name"])
        self.refused("approve", *build, "asks")
        self.assertEqual(self.json("queue"), [])

    def test_a_build_that_has_not_started_can_be_cancelled(self) -> None:
        for first in stage("a", labels="nobody"), stage("a", approval="Go?"):
            build = self.start(first, stage("b"))
            self.assertEqual(self.farm.show(build)["state"], "queued")
            self.drover("cancel", *build)
            self.assertEqual(self.end(build)["result"], "cancelled")
            self.log(build, "--follow")

    def test_a_cancelled_stage_is_not_retried_nor_excused(self) -> None:
        build = self.start(stage("a", self.gate(), retry={"failure": 2}, allow_failure=True))
        self.arrival()
        self.drover("cancel", *build)
        record = self.end(build)
        self.assertEqual((record["result"], stages(record)["a"]["attempt"]), ("cancelled", 1))

    def test_a_cancel_outlasts_the_master(self) -> None:
        build = self.start(stage("a", self.gate(), last=self.gate("finally")),
                           stage("b", self.note(), run_on="always"))
        self.arrival()
        self.drover("cancel", *build)
        self.arrival("finally")
        self.restart_master()
        self.open("finally")
        self.assertEqual((self.end(build)["result"], self.notes()), ("cancelled", []))

    def test_the_timeout_at_the_top_covers_the_whole_build(self) -> None:
        record = self.build(*(stage(f"s{n}", "sleep 0.4") for n in range(9)),
                            stage("z", self.note(), run_on="always"), timeout="1s")
        self.assertEqual((record["result"], self.notes()), ("timeout", []))
        self.assertIn("timeout", results(record).values())

    def test_the_timeout_ends_a_build_that_waits_even_across_a_restart(self) -> None:
        build = self.start(stage("a"), stage("b", approval="Go?"),
                           stage("c", needs=["a"], labels="nobody"), timeout="5s")
        self.asks(build, "b")
        self.restart_master()
        self.assertEqual(self.end(build)["result"], "timeout")

    def test_a_stage_that_times_out_has_failed_for_those_after_it(self) -> None:
        record = self.build(stage("a", self.gate(), timeout="1s"), stage("b"),
                            stage("c", run_on="failure"))
        self.assertEqual(list(results(record).values()), ["timeout", "skipped", "success"])

    def test_a_question_shows_outputs_and_holds_no_executor_or_lock(self) -> None:
        build = self.start(stage("a", "echo V=1.4 >> $STAGE_OUTPUT", outputs=["V"]),
                           stage("b", approval="Ship ${V}?", matrix={"N": [*"12345"]}, lock="p"),
                           labels="a1")
        self.assertEqual(self.asks(build, "b[N=5]")["question"], "Ship 1.4?")
        self.passes(stage("other", labels="a1", lock="p"))
        self.assertIn("Ship 1.4?", self.drover("queue"))

    def test_a_rejected_stage_is_cancelled_and_says_by_whom(self) -> None:
        build = self.start(stage("a", self.note(), approval="Go?"), stage("b", self.note()))
        self.drover("reject", *build, "a")
        record = self.end(build)
        self.assertEqual(results(record), {"a": "cancelled", "b": "skipped"})
        self.assertEqual((record["result"], self.notes()), ("cancelled", []))
        self.assertIn("admin", stages(record)["a"]["why"])

    def test_only_a_stage_that_asks_can_be_answered_and_only_once(self) -> None:
        build = self.start(stage("first", self.gate()),
                           stage("deploy", self.gate("deploy"), approval="Go?"))
        self.assertIn("deploy", self.refused("approve", *build, "deploy"))
        self.assertIn("first", self.refused("approve", *build, "first"))
        self.assertIn("deploy", self.refused("approve", *build, "depoly"))
        self.open()
        self.asks(build, "deploy")
        self.drover("approve", *build, "deploy")
        self.assertIn("not waiting", self.refused("reject", *build, "deploy"))
        self.open("deploy")
        self.succeed(build)

    def test_an_answer_takes_a_user_who_may_run_the_job_and_is_audited(self) -> None:
        build = self.start(stage("deploy", approval="Go?"))

        def token(name: str, *options: str) -> dict[str, str]:
            made = self.farm.cli("tokens", "create", "--name", name, *options).decode().strip()
            return {"DROVER_URL": self.farm.url, "DROVER_TOKEN": made, "DROVER_HOME": ""}

        for who in token("v", "--role=viewer"), token("u", "--role=user", "--jobs=another"):
            for verb in "approve", "reject":
                self.assertRegex(self.refused(verb, *build, "deploy", **who), "viewer|limited")
        ann = token("ann", "--role=user", f"--jobs={build[0]}")
        self.drover("approve", *build, "deploy", status=0, **ann)
        self.assertEqual(stages(self.succeed(build))["deploy"]["approval"]["by"], "ann")
        self.assertRegex(self.drover("audit", "--limit", 1), "ann.*approve.*deploy")
        self.assertIn("limited", self.refused("retry", *build, "--all", **token(
            "w", "--role=user", "--jobs=another")))

    def test_a_matrix_is_answered_one_by_one_or_at_once(self) -> None:
        build = self.start(stage("d", approval="To ${N}?", matrix={"N": [1, 2, 3]}))
        self.drover("reject", *build, "d[N=2]")
        self.drover("approve", *build, "d")
        self.assertEqual([*results(self.end(build)).values()], ["success", "cancelled", "success"])

    def test_questions_and_answers_outlast_the_master(self) -> None:
        build = self.start(stage("a", self.gate(), self.note(), approval="A?"),
                           stage("b", self.note(), needs=[], approval="B?"))
        self.drover("queue", "pause")
        self.drover("approve", *build, "a")
        self.restart_master()
        self.drover("queue", "resume")
        self.arrival()
        self.restart_master()
        self.open()
        self.drover("approve", *build, "b")
        self.succeed(build)
        self.assertCountEqual(self.notes(), ["a", "b"])

    def test_a_further_attempt_does_not_ask_again_but_a_new_build_does(self) -> None:
        build = self.start(stage("a", self.note(), "false", approval="Go?", retry={"failure": 1}))
        self.drover("approve", *build, "a")
        self.end(build)
        self.asks(self.retry(build), "a")
        self.assertEqual(self.notes(), ["a", "a"])

    def test_a_build_that_has_begun_goes_on_when_its_job_is_changed_or_disabled(self) -> None:
        build = self.start(stage("a", self.gate()), stage("b", self.note()))
        self.arrival()
        self.job(stage("other", "false"), name=build[0])
        self.drover("jobs", "disable", build[0])
        self.restart_master()
        self.open()
        self.succeed(build)
        self.assertEqual(self.notes(), ["b"])
        self.assertIn("disabled", self.refused("retry", *build, "--all"))


if __name__ == "__main__":
    main()
