"""Artifacts, on their way to later stages and to the user."""

from pathlib import Path

from farm_case import main
from pipeline_case import Keys, PipelineCase, key, results, stage, stages, wait

BIG = "head -c 2000000 /dev/urandom > big; sha256sum big > sum"


def maker(name: str, path: str, text: str, **keys: object) -> Keys:
    script = f"mkdir -p $(dirname {path}); echo {text} > {path}"
    return stage(name, script, artifacts=[path], needs=[], clean=True, **keys)


class Inputs(PipelineCase):
    def damage(self, folder: Path, size: int) -> None:
        """Changes the middle of each file of that size."""
        files = wait(lambda: [f for f in folder.rglob("*") if f.stat().st_size == size], "a copy")
        for file in files:
            file.chmod(0o600)
            with file.open("r+b") as opened:
                opened.seek(size // 2)
                opened.write(b"damage")

    def test_files_come_from_all_that_is_needed_unless_inputs_says_otherwise(self) -> None:
        show = self.note("$STAGE_NAME: $(echo $(ls))")
        self.passes(maker("a", "x", "1"), stage("b", "touch y", artifacts=["y"]), stage("c", show),
                    stage("d", show, inputs=["b"]), stage("e", show, inputs=[]), clean=True)
        self.assertEqual(self.notes(), ["c: x y", "d: y", "e: "])

    def test_modes_and_odd_names_survive(self) -> None:
        self.passes(
            stage("a", "mkdir -p d; echo true > d/run; chmod +x d/run; touch 'd/é $x\n.txt'",
                  artifacts=["d"], labels="a1"),
            stage("b", "d/run; [ -f 'd/é $x\n.txt' ]; [ ! -x 'd/é $x\n.txt' ]", labels="a2"))

    def test_two_inputs_that_differ_fail_the_stage_and_are_named(self) -> None:
        for other in "x", "x/below":
            record = self.build(maker("left", "x", "1"), maker("right", other, "2"),
                                stage("c", self.note(), needs=["left", "right"]))
            self.assertEqual((results(record)["c"], self.notes()), ("failure", []))
            self.assertRegex(stages(record)["c"]["why"], 'left.*right.*"x"')

    def test_two_inputs_that_agree_are_no_conflict(self) -> None:
        self.passes(maker("a", "x", "1"), maker("b", "x", "1"),
                    stage("c", "grep 1 x", needs=["a", "b"]))

    def test_nothing_is_written_through_a_link_and_what_is_in_the_way_goes(self) -> None:
        outside = self.folder / "outside"
        outside.mkdir()
        (outside / "kept").write_text("kept")
        traps = (f"ln -s {outside} d; ln -s {outside}/kept link; ln {outside}/kept hard; "
                 "mkdir -p folder/deep; chmod 500 folder; touch file; mkfifo pipe")
        paths = "d/kept link hard folder file/x pipe"
        self.passes(
            stage("a", f"mkdir d file; for f in {paths}; do echo new > $f; done",
                  artifacts=["**"], labels="a1"),
            stage("traps", traps, labels="a2", inputs=[]),
            stage("b", f"for f in {paths}; do grep new $f; done", labels="a2"))
        self.assertEqual([each.read_text() for each in outside.iterdir()], ["kept"])

    def test_inputs_outlast_a_checkout(self) -> None:
        self.commit("tracked", "old")
        job = self.job(stage("a", "echo new | tee tracked > made", artifacts=["tracked", "made"],
                             labels="a1"),
                       stage("b", self.checkout(), "grep new made; grep new tracked", labels="a2"))
        self.succeed(self.submit(job))
        self.succeed(self.submit(job))

    def test_a_checkout_does_not_undo_what_a_step_did_to_an_input_elsewhere(self) -> None:
        self.commit()
        self.passes(maker("a", "x", "old"),
                    stage("b", "echo new > x", self.checkout(folder="src"), "grep new x"))

    def test_a_step_that_changes_its_input_spoils_it_for_nobody(self) -> None:
        self.passes(maker("a", "x", "good"), stage("b", "echo bad > x"), stage("c", "grep good x"),
                    labels="a1")

    def test_files_travel_once_and_not_to_the_agent_that_made_them(self) -> None:
        check = "sha256sum -c sum"
        record = self.passes(
            stage("a", BIG, artifacts=["big", "sum"], labels="a1"), stage("b", check, labels="a1"),
            stage("c", check, labels="a2"), stage("d", check, labels="a2"), clean=True)
        fetched = [each["fetched"]["bytes"] // 1000000 for each in record["stages"]]
        self.assertEqual(fetched, [0, 0, 2, 0])

    def test_the_agent_that_has_the_files_is_preferred(self) -> None:
        job = self.job(stage("a", BIG, artifacts=["big"], labels="${ON}"), stage("b"),
                       parameters={"ON": "a1"})
        for agent in "a1", "a2", "a2", "a1":
            self.assertEqual(stages(self.succeed(self.submit(job, ON=agent)))["b"]["agent"], agent)

    def test_files_arrive_after_an_eviction_and_after_restarts(self) -> None:
        checks = [stage(name, "sha256sum -c sum", approval="Go?") for name in "bcd"]
        build = self.start(stage("a", BIG, artifacts=["big", "sum"]), *checks,
                           labels="a1", clean=True)
        self.asks(build, "b")
        self.drover("cache", "a1", "evict")
        self.drover("approve", *build, "b")
        self.asks(build, "c")
        self.kill_agent("a1")
        self.start_agent("a1")
        self.drover("approve", *build, "c")
        self.asks(build, "d")
        self.restart_master()
        self.drover("approve", *build, "d")
        self.succeed(build)

    def test_files_arrive_at_an_agent_whose_cache_is_too_small_for_them(self) -> None:
        self.start_agent("small", "--cache-limit", "1MiB")
        self.addCleanup(self.kill_agent, "small")
        self.passes(stage("a", BIG, artifacts=["big", "sum"]), stage("b", "sha256sum -c sum"),
                    labels="small", clean=True)

    def test_a_stage_for_failures_gets_the_files_of_the_one_that_failed(self) -> None:
        record = self.build(stage("a", "echo x > core; false", artifacts=["core"], labels="a1"),
                            stage("b", "grep x core", run_on="failure", labels="a2"))
        self.assertEqual(results(record)["b"], "success")

    def test_only_the_last_attempt_hands_files_on(self) -> None:
        script = f"[ -e {self.folder}/tried ] && touch good || touch bad"
        self.passes(stage("a", script, self.fails_once(), artifacts=["*"], retry={"failure": 1}),
                    stage("b", "[ $(ls) = good ]"), clean=True)

    def test_artifacts_are_listed_and_saved_by_stage(self) -> None:
        build = key(self.passes(maker("a", "d/x", "1"), maker("b", "y", "2")))
        listed = [(each["stage"], each["path"]) for each in self.json("artifacts", *build)]
        self.assertCountEqual(listed, [("a", "d/x"), ("b", "y")])
        self.drover("artifacts", *build, "--stage", "b", "--into", self.folder / "b")
        self.assertEqual([each.name for each in (self.folder / "b").iterdir()], ["y"])
        self.drover("artifacts", *build, "--into", self.folder / "all")
        self.assertEqual((self.folder / "all/d/x").read_text(), "1\n")
        self.assertIn("nope", self.refused("artifacts", *build, "--stage", "nope"))

    def test_saving_loses_no_file_that_two_stages_have_under_one_path(self) -> None:
        build = key(self.passes(stage("t", "echo $N > x", matrix={"N": [1, 2]}, artifacts=["x"])))
        said = self.drover("artifacts", *build, "--into", self.folder / "all", status=None)
        saved = {file.read_text() for file in (self.folder / "all").rglob("x")}
        self.assertTrue(saved == {"1\n", "2\n"} or "--stage" in said, said)

    def test_a_damaged_copy_on_the_agent_is_not_handed_on(self) -> None:
        build = self.start(stage("a", BIG, artifacts=["big", "sum"]),
                           stage("b", "sha256sum -c sum", approval="Go?"), labels="a1", clean=True)
        self.asks(build, "b")
        self.damage(self.farm.folder / "a1/cache", self.now(build, "a")["artifact_bytes"])
        self.drover("approve", *build, "b")
        self.succeed(build)

    def test_a_damaged_copy_on_the_master_fails_the_stage(self) -> None:
        build = self.start(stage("maker", BIG, artifacts=["big"], labels="a1"),
                           stage("b", self.note(), approval="Go?", labels="a2"))
        self.asks(build, "b")
        self.damage(self.farm.home / "builds" / build[0],
                    self.now(build, "maker")["artifact_bytes"])
        self.drover("approve", *build, "b")
        self.assertIn("maker", self.end(build)["why"] or "")
        self.assertEqual(self.notes(), [])


if __name__ == "__main__":
    main()
