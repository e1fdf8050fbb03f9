"""`workspace: shared`, and stages whose agent goes away."""

import shutil

from farm_case import main
from pipeline_case import PipelineCase, results, stage, stages, wait


class Workspace(PipelineCase):
    master_options = ("--grace", "3s")

    def test_stages_share_a_workspace_unless_they_have_labels_of_their_own(self) -> None:
        record = self.passes(
            stage("a", "touch x"),
            stage("away", "[ ! -e x ]; touch y", labels="a1", artifacts=["y"]),
            stage("here", "[ ! -e x ]", labels="a2"), stage("b", "[ -e x -a -e y ]"),
            workspace="shared", labels="a2")
        self.assertEqual([each["agent"] for each in record["stages"]], ["a2", "a1", "a2", "a2"])

    def test_a_workspace_stays_with_its_build_through_waits_and_restarts(self) -> None:
        job = self.job(stage("a", "echo $BUILD_NUMBER > x"),
                       stage("b", "grep -x $BUILD_NUMBER x", approval="Go?"),
                       workspace="shared", labels="a1")
        builds = [self.submit(job), self.submit(job)]
        for build in builds:
            self.asks(build, "b")
        self.restart_master()
        self.kill_agent("a1")
        self.start_agent("a1")
        builds.append(self.submit(job))
        self.asks(builds[-1], "b")
        for build in builds:
            self.drover("approve", *build, "b")
            self.succeed(build)

    def test_parallel_stages_work_in_it_at_once(self) -> None:
        meet = "touch $N; until [ -e 1 -a -e 2 -a -e 3 ]; do sleep 0.05; done"
        record = self.passes(stage("t", meet, matrix={"N": [1, 2, 3]}), workspace="shared",
                             clean=True)
        self.assertEqual(len({each["agent"] for each in record["stages"]}), 1)

    def test_parallel_stages_can_check_out_into_it(self) -> None:
        self.commit()
        self.passes(stage("t", self.checkout(), "cat file", matrix={"N": [1, 2, 3]}),
                    workspace="shared")

    def test_a_stage_that_ends_leaves_the_processes_of_the_others_alone(self) -> None:
        build = self.start(stage("slow", self.gate()), stage("quick", self.gate("quick"), needs=[]),
                           workspace="shared")
        self.arrival()
        self.open("quick")
        self.reach(build, "quick", "finished")
        self.open()
        self.succeed(build)

    def test_clean_empties_it_once_for_each_build_and_it_is_used_again(self) -> None:
        job = self.job(stage("a", "[ ! -e x ]; touch x", self.note("$PWD")), stage("b", "[ -e x ]"),
                       workspace="shared", clean=True, labels="a1")
        self.succeed(self.submit(job))
        self.succeed(self.submit(job))
        self.assertEqual(len(set(self.notes())), 1)

    def test_an_old_artifact_does_not_undo_a_later_change(self) -> None:
        self.passes(stage("a", "echo old > x", artifacts=["x"]), stage("b", "echo new > x"),
                    stage("c", "grep new x"), workspace="shared")

    def test_an_agent_for_one_build_runs_all_its_stages_and_then_leaves(self) -> None:
        self.start_agent("once", "--once")
        self.passes(stage("a", "touch x"), stage("b", "[ -e x ]"), stage("c", "[ -e x ]"),
                    workspace="shared", labels="once")
        self.assertEqual(self.agents["once"].wait(30), 0)

    def test_stages_are_lost_with_the_agent_that_has_the_workspace(self) -> None:
        self.start_agent("gone")
        build = self.start(stage("a"), stage("b", approval="Go?", retry={"lost": 1}),
                           stage("alarm", run_on="failure", labels="a1"),
                           workspace="shared", labels="gone")
        self.asks(build, "b")
        self.kill_agent("gone")
        self.drover("approve", *build, "b")
        record = self.end(build)
        self.assertEqual(results(record), {"a": "success", "b": "lost", "alarm": "success"})
        self.assertRegex(stages(record)["b"]["why"], "(?=.*gone).*workspace")

    def test_a_lost_stage_is_tried_again_on_another_agent_within_the_build(self) -> None:
        self.start_agent("first")
        script = f"if mkdir {self.folder}/tried; then printf half; {self.gate()}; fi"
        build = self.start(stage("a", script, labels="first || second", retry={"lost": 1}),
                           stage("b", labels="a1"))
        wait(lambda: self.log(build).endswith("half"), "half a line")
        self.kill_agent("first")
        self.start_agent("second")
        attempts = stages(self.succeed(build))["a"]["attempts"]
        self.assertEqual([each["result"] for each in attempts], ["lost", "success"])
        self.assertEqual(len(list(self.farm.builds(build[0]))), 1)
        parts = [self.log(build, "--stage", name, "--attempt", number)
                 for name, number in [("a", 1), ("a", 2), ("b", 1)]]
        self.assertEqual(self.log(build), "".join(parts))
        stamped = self.log(build, "--timestamps").splitlines(keepends=True)
        self.assertEqual("".join(line.partition(" ")[2] for line in stamped), "".join(parts))

    def test_a_drained_agent_finishes_the_build_whose_workspace_it_has(self) -> None:
        self.start_agent("leaving")
        self.addCleanup(self.kill_agent, "leaving")
        build = self.start(stage("a", self.gate()), stage("b"), workspace="shared",
                           labels="leaving")
        self.arrival()
        self.drover("agents", "drain", "leaving")
        self.open()
        self.succeed(build)

    def test_a_file_from_elsewhere_is_put_in_it_only_once(self) -> None:
        self.passes(stage("away", "echo old > x", artifacts=["x"], labels="a1"),
                    stage("b", "grep old x; echo new > x"), stage("c", "grep new x"),
                    workspace="shared", labels="a2")

    def test_a_stage_does_not_run_in_a_workspace_that_has_vanished(self) -> None:
        build = self.start(stage("a", self.note("$PWD")), stage("b", self.note(), approval="Go?"),
                           workspace="shared")
        self.asks(build, "b")
        shutil.rmtree(self.notes()[0])
        self.drover("approve", *build, "b")
        self.assertIn("workspace", self.end(build)["why"] or "")
        self.assertNotIn("b", self.notes())


if __name__ == "__main__":
    main()
