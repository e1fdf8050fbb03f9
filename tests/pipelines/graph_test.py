"""Which stages run, in what order, and what the build then comes to."""

from farm_case import main
from pipeline_case import PipelineCase, key, results, stage, stages


class Needs(PipelineCase):
    def test_a_stage_needs_the_one_before_it_unless_it_says_otherwise(self) -> None:
        build = self.start(stage("a", self.gate()), stage("b"), stage("c", needs=[]))
        self.reach(build, "c", "finished")
        self.assertEqual(self.now(build, "b")["why"], "waiting for stage a")
        self.assertEqual(self.farm.show(build)["state"], "running")
        self.open()
        record = self.succeed(build)
        self.assertEqual([each["needs"] for each in record["stages"]], [[], ["a"], []])

    def test_a_stage_may_need_one_that_comes_later_in_the_file(self) -> None:
        self.passes(stage("b", self.note(), needs=["a"]), stage("a", self.note(), needs=[]))
        self.assertEqual(self.notes(), ["a", "b"])

    def test_a_failure_is_passed_on_through_skipped_stages(self) -> None:
        record = self.build(
            stage("a", "exit 3"), stage("b"), stage("c"), stage("alarm", run_on="failure"),
            stage("tidy", needs=["c"], run_on="always"))
        self.assertEqual(list(results(record).values()),
                         ["failure", "skipped", "skipped", "success", "success"])
        self.assertIn("stage a", stages(record)["c"]["why"])
        self.assertEqual((record["result"], record["exit_code"]), ("failure", 3))

    def test_a_failure_further_back_counts_beyond_a_stage_that_always_runs(self) -> None:
        record = self.build(stage("a", "false"), stage("tidy", run_on="always"),
                            stage("alarm", run_on="failure"))
        self.assertEqual(results(record)["alarm"], "success")

    def test_a_stage_for_failures_is_skipped_when_nothing_that_it_needs_fails(self) -> None:
        record = self.build(stage("other", "false"), stage("a", needs=[]),
                            stage("alarm", run_on="failure"))
        self.assertEqual(results(record)["alarm"], "skipped")
        self.assertTrue(stages(record)["alarm"]["why"])

    def test_run_exits_as_the_first_stage_in_the_file_that_failed(self) -> None:
        file = self.file(stage("a", "exit 4", needs=["b"], run_on="always"),
                         stage("b", "exit 5", needs=[]))
        self.drover("run", file, status=4)

    def test_the_result_is_the_worst_of_the_stages(self) -> None:
        record = self.build(stage("a", "false"), stage("b", self.gate(), needs=[], timeout="1s"))
        self.assertEqual(results(record), {"a": "failure", "b": "timeout"})
        self.assertEqual(record["result"], "timeout")

    def test_an_allowed_failure_passes_and_makes_the_build_unstable(self) -> None:
        file = self.file(stage("a", "exit 9", allow_failure=True), stage("b"),
                         stage("alarm", run_on="failure"))
        self.drover("run", file, status=123)
        record = self.farm.show((file.stem, 1))
        self.assertEqual(results(record), {"a": "failure", "b": "success", "alarm": "skipped"})
        self.assertEqual(record["result"], "unstable")

    def test_a_condition_skips_only_its_own_stage_and_gives_its_values(self) -> None:
        record = self.passes(stage("a", when='TARGET == "main"'), stage("b"),
                             parameters={"TARGET": "topic"})
        self.assertEqual(results(record), {"a": "skipped", "b": "success"})
        self.assertRegex(stages(record)["a"]["why"], '(?s)(?=.*TARGET)(?=.*"main").*topic')

    def test_a_build_whose_stages_are_all_skipped_succeeds(self) -> None:
        file = self.file(stage("a", when='X == "y"'), parameters={"X": "x"})
        self.assertIn("skipped", self.drover("run", file))

    def test_conditions_have_their_operators_and_precedence(self) -> None:
        expected = {
            'B == "fix/x"': True, 'B != "fix/x"': False, 'B ~ "fix/*"': True, 'B ~ "fix"': False,
            '!(B == "a")': True, 'B == "fix/x" || B == "a" && B == "b"': True, "!EMPTY": True,
            '(B == "fix/x" || B == "a") && B == "b"': False, 'OUT == "1"': True,
            'changed("src/**")': True, 'E == "fix/x!"': True, 'BUILD_NUMBER == "1"': True}
        record = self.passes(
            stage("first", "echo OUT=1 >> $STAGE_OUTPUT", outputs=["OUT"]),
            *(stage(f"s{n}", needs=["first"], when=when) for n, when in enumerate(expected)),
            parameters={"B": "fix/x", "EMPTY": ""}, env={"E": "${B}!"})
        ran = [each["result"] == "success" for each in record["stages"][1:]]
        self.assertEqual(dict(zip(expected, ran)), expected)

    def test_a_matrix_runs_each_combination_that_is_not_excluded(self) -> None:
        record = self.passes(
            stage("test", self.note("$STAGE_NAME $JDK $DB"), exclude=[{"JDK": 17, "DB": "my"}],
                  matrix={"JDK": [17, 21], "DB": ["pg", "my"]}), stage("after", self.note()))
        names = ["test[JDK=17,DB=pg]", "test[JDK=21,DB=pg]", "test[JDK=21,DB=my]"]
        self.assertEqual(list(results(record)), [*names, "after"])
        self.assertIn("test[JDK=21,DB=my] 21 my", self.notes())
        self.assertEqual(self.notes()[3:], ["after"])

    def test_a_matrix_chooses_agents_and_conditions_by_its_variables(self) -> None:
        record = self.passes(stage("t", matrix={"N": [1, 2, 3]}, labels="a${N}", when='N != "3"'))
        self.assertEqual([each["agent"] for each in record["stages"]], ["a1", "a2", None])

    def test_a_matrix_may_have_values_that_no_file_could_be_named(self) -> None:
        values = ["linux/arm64", "../..", "a b", "é#%?&+", "x,y=z"]
        record = self.passes(stage("t", 'echo "$V"', matrix={"V": values}))
        self.assertEqual([self.printed(key(record), name) for name in results(record)],
                         [[value] for value in values])

    def test_a_matrix_runs_on_after_a_failure(self) -> None:
        build = self.start(stage("t", f"[ $N = 2 ]; {self.gate()}", matrix={"N": [1, 2]}))
        self.reach(build, "t[N=1]", "finished")
        self.open()
        self.assertEqual(results(self.end(build)), {"t[N=1]": "failure", "t[N=2]": "success"})

    def test_fail_fast_in_a_matrix_cancels_only_that_matrix(self) -> None:
        build = self.start(
            stage("t", f"[ $N = 2 ]; {self.gate('never')}", matrix={"N": [2, 1]}, fail_fast=True),
            stage("other", self.gate(), needs=[]))
        self.assertIn("t[N=1]", self.reach(build, "t[N=2]", "finished")["why"])
        self.open()
        record = self.end(build)
        self.assertEqual(list(results(record).values()), ["cancelled", "failure", "success"])
        self.assertEqual((record["result"], record["exit_code"]), ("failure", 1))

    def test_fail_fast_in_a_job_ends_all_but_the_stages_for_failures(self) -> None:
        record = self.build(
            stage("slow", self.gate()), stage("ask", needs=[], approval="Go?"),
            stage("queued", needs=[], labels="nobody"), stage("bad", "exit 6", needs=[]),
            stage("alarm", needs=["slow", "bad"], run_on="failure"), fail_fast=True)
        self.assertEqual(list(results(record).values()), 3 * ["cancelled"] + ["failure", "success"])
        self.assertEqual(record["exit_code"], 6)

    def test_fail_fast_waits_for_retries_and_ignores_allowed_failures(self) -> None:
        build = self.start(
            stage("slow", self.gate()), stage("may", "false", needs=[], allow_failure=True),
            stage("flaky", self.fails_once(), retry={"failure": 1}), fail_fast=True)
        self.reach(build, "flaky", "finished")
        self.open()
        self.assertEqual(list(results(self.end(build)).values()), ["success", "failure", "success"])

    def test_what_needs_a_matrix_runs_when_a_retry_passes(self) -> None:
        record = self.passes(
            stage("t", f"[ $N = 1 ] || {{ {self.fails_once()}; }}", matrix={"N": [1, 2]},
                  retry={"failure": 1}), stage("after"))
        self.assertEqual([each["attempt"] for each in record["stages"]], [1, 2, 1])

    def test_retries_run_out(self) -> None:
        record = self.build(stage("a", self.note(), "false", retry={"failure": 2}))
        self.assertEqual((record["result"], self.notes()), ("failure", 3 * ["a"]))

    def test_a_thousand_stages_run(self) -> None:
        axis = list(range(10))
        file = self.file(stage("t", matrix={"A": axis, "B": axis, "C": axis}))
        self.assertEqual(self.drover("run", file).count("Finished: success"), 1000)
        self.assertEqual(len(self.farm.show((file.stem, 1))["stages"]), 1000)


if __name__ == "__main__":
    main()
