"""`drover retry`, and the one commit that a build and its retries check out."""

import shutil

from farm_case import main
from pipeline_case import Keys, PipelineCase, key, results, stage, stages, wait

HEAD = "$(git rev-parse HEAD)"


def reused(record: Keys) -> list[int | None]:
    return [each["reused_from"] for each in record["stages"]]


class Retry(PipelineCase):
    def test_it_runs_what_failed_with_the_same_definition_parameters_and_files(self) -> None:
        job = self.job(
            stage("a", self.note(), "echo 1 > x; echo V=2 >> $STAGE_OUTPUT", artifacts=["x"],
                  outputs=["V"]),
            stage("b", self.fails_once(), self.note("$(cat x) $V $P")), stage("c", self.note()),
            stage("apart", needs=[]), parameters={"P": "default"}, clean=True)
        first = key(self.end(self.submit(job, P="3")))
        self.job(stage("changed", "false"), name=job)
        record = self.succeed(self.retry(first))
        self.assertEqual((self.notes(), reused(record)), (["a", "1 2 3", "c"], [1, None, None, 1]))
        self.assertIn("stage a", self.log(key(record), "--stage", "a"))

    def test_one_stage_or_all_of_a_green_build_can_be_run_again(self) -> None:
        first = key(self.passes(stage("a"), stage("b", matrix={"N": [1, 2]}), stage("c")))
        self.assertRegex(self.refused("retry", *first), "--stage|--all")
        self.assertIn("nope", self.refused("retry", *first, "--stage", "nope"))
        for options, expected in [(["--stage", "b"], [1, None, None, None]),
                                  (["--stage", "b[N=2]"], [1, 1, None, None]),
                                  (["--all"], 4 * [None])]:
            self.assertEqual(reused(self.succeed(self.retry(first, *options))), expected)

    def test_a_failure_that_is_not_run_again_still_counts(self) -> None:
        first = key(self.build(stage("bad", "exit 3"), stage("after"), stage("good", needs=[])))
        record = self.end(self.retry(first, "--stage", "good"))
        self.assertEqual(results(record), {"bad": "failure", "after": "skipped", "good": "success"})
        self.assertEqual(record["result"], "failure")

    def test_a_stage_whose_need_failed_is_not_retried_into_nothing(self) -> None:
        first = key(self.build(stage("broken", self.fails_once()), stage("after", self.note())))
        said = self.drover("retry", *first, "--stage", "after", status=None)
        if said.startswith(first[0]):
            self.end((first[0], 2))
        self.assertTrue("broken" in said or self.notes() == ["after"], said)

    def test_a_stage_for_failures_is_skipped_once_the_retry_passes(self) -> None:
        first = key(self.build(stage("a", self.fails_once()), stage("alarm", run_on="failure")))
        self.assertEqual(results(self.succeed(self.retry(first)))["alarm"], "skipped")

    def test_a_build_that_runs_cannot_be_retried_until_it_is_cancelled(self) -> None:
        first = self.start(stage("a"), stage("b", self.gate()), stage("c"))
        self.arrival()
        self.refused("retry", *first)
        self.drover("cancel", *first)
        self.end(first)
        self.open()
        self.assertEqual(reused(self.succeed(self.retry(first))), [1, None, None])

    def test_a_job_without_stages_is_retried_on_its_commit(self) -> None:
        commit = self.commit()
        steps = stage("", self.checkout(), self.note(HEAD), self.fails_once())["steps"]
        first = key(self.build(steps=steps))
        self.commit()
        self.assertEqual(results(self.succeed(self.retry(first))), {"main": "success"})
        self.assertEqual(self.notes(), [commit, commit])

    def test_a_retry_keeps_its_files_when_the_earlier_build_is_deleted(self) -> None:
        first = self.start(stage("a", "echo kept | tee x", artifacts=["x"], labels="a1"),
                           stage("b", self.fails_once("1"), self.fails_once("2"), "grep kept x",
                                 labels="a2"), keep={"builds": 1}, clean=True)
        self.end(first)
        second = self.retry(first)
        self.end(second)
        wait(lambda: len(list(self.farm.builds(first[0]))) == 1, "the first build's removal")
        self.drover("cache", "a2", "evict")
        third = key(self.succeed(self.retry(second)))
        self.drover("artifacts", *third, "--into", self.folder / "out")
        self.assertEqual((self.folder / "out/x").read_text(), "kept\n")
        self.assertEqual(self.printed(third, "a"), ["kept"])

    def test_the_stages_that_filled_a_shared_workspace_run_again(self) -> None:
        first = key(self.build(stage("a", "touch x"), stage("b", self.fails_once(), "[ -e x ]"),
                               workspace="shared", clean=True))
        self.assertEqual(reused(self.succeed(self.retry(first))), [None, None])

    def test_stages_and_retries_keep_to_one_commit_while_the_branch_moves(self) -> None:
        commit = self.commit()
        look = self.checkout(), self.note(HEAD)
        first = self.start(
            stage("a", *look, self.gate(), labels="a1"),
            stage("b", self.checkout(depth=1), self.note(HEAD), labels="a2"),
            stage("c", *look, self.fails_once()))
        wait(self.notes, "the first checkout")
        self.commit()
        self.open()
        self.end(first)
        self.succeed(self.retry(first))
        self.succeed(self.retry(first, "--all"))
        self.assertEqual(self.notes(), 7 * [commit])

    def test_stages_that_start_together_agree_on_the_commit(self) -> None:
        self.commit()
        build = self.start(
            stage("a", self.gate("a"), self.checkout(), self.note(HEAD), self.gate(), labels="a1"),
            stage("b", self.gate("b"), self.checkout(), self.note(HEAD), needs=[], labels="a2"))
        self.arrival("b")
        self.open("a")
        self.arrival()
        self.commit()
        self.open("b")
        self.open()
        self.succeed(build)
        self.assertEqual(self.notes()[0], self.notes()[1])

    def test_a_stage_whose_fetch_is_overtaken_comes_to_the_same_commit(self) -> None:
        self.commit()
        slow = self.folder / "git"
        slow.write_text(f'#!/bin/sh\n{shutil.which("git")} "$@" || exit\n'
                        f'case " $* " in *" fetch "*) {self.gate()};; esac\n')
        slow.chmod(0o755)
        build = self.start(
            stage("a", self.checkout(), self.note(HEAD), env={"PATH": f"{self.folder}:${{PATH}}"}),
            stage("b", self.gate("b"), self.checkout(), self.note(HEAD), needs=[]))
        self.arrival()
        self.commit()
        self.open("b")
        self.reach(build, "b", "finished")
        self.open()
        self.succeed(build)
        self.assertEqual(self.notes()[0], self.notes()[1])

    def test_two_spellings_of_one_branch_come_to_the_same_commit(self) -> None:
        commit = self.commit()
        build = self.start(stage("a", self.checkout(), self.gate()),
                           stage("b", self.checkout(ref="refs/heads/main"), self.note(HEAD)))
        self.arrival()
        self.commit()
        self.open()
        self.succeed(build)
        self.assertEqual(self.notes(), [commit])

    def test_a_retry_does_not_mix_files_from_before_and_after_a_stage_ran_again(self) -> None:
        first = key(self.build(
            stage("make", "echo $BUILD_NUMBER > x", artifacts=["x"]),
            stage("sign", "cp x signed", artifacts=["signed"], labels="a1"),
            stage("ship", self.fails_once(), "cmp x signed"), workspace="shared", labels="a2"))
        self.succeed(self.retry(first))

    def test_a_ref_from_an_output_is_a_commit_of_its_own(self) -> None:
        old = self.commit()
        new = self.commit()
        self.passes(stage("a", self.checkout(), self.note(HEAD), f"echo R={old} >> $STAGE_OUTPUT",
                          outputs=["R"]), stage("b", self.checkout(ref="${R}"), self.note(HEAD)))
        self.assertEqual(self.notes(), [new, old])


class Restore(PipelineCase):
    def test_a_restored_farm_has_stages_logs_files_and_reports_and_can_retry(self) -> None:
        report = "echo '<testsuite><testcase name=\"t\"/></testsuite>' > r.xml"
        first = key(self.build(stage("a", report, artifacts=["r.xml"], tests=["r.xml"]),
                               stage("b", self.fails_once(), "cat r.xml"), clean=True))
        second = key(self.succeed(self.retry(first)))
        asking = self.start(stage("a", "touch x", artifacts=["x"]), stage("b", approval="Go?"))
        self.asks(asking, "b")

        def seen() -> list[object]:
            return [[self.log(build), self.json("tests", *build), self.json("artifacts", *build),
                     stages(self.farm.show(build))] for build in (first, second)]

        before = seen()
        self.drover("backup", self.folder / "backup")
        self.farm.kill_master()
        self.farm.home = self.farm.home.with_name("restored")
        self.drover("restore", self.folder / "backup")
        self.farm.start_master()
        self.farm.token = (self.farm.home / "admin.token").read_text().strip()
        self.drover("queue", "resume")
        self.assertEqual(seen(), before)
        self.succeed(self.retry(first))
        self.assertEqual(self.now(asking, "a")["result"], "success")


if __name__ == "__main__":
    main()
