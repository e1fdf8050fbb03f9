"""What a user sees of a pipeline: on a terminal, and in `show`, `queue`, `actors` and metrics."""

import os
import pty
import select
import signal
import subprocess
import urllib.request

from benchmarks.farm import ENVIRONMENT, PROGRAM, Process
from farm_case import main
from pipeline_case import PipelineCase, key, results, stage, wait


class Watching(PipelineCase):
    def on_terminal(self, *arguments: object, **variables: str) -> Process:
        self.terminal, side = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.close, side)
        self.screen = b""
        own = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("XDG_")}
        process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)], stdin=side, stdout=side, stderr=side,
            env=own | {"TERM": "xterm", "HOME": str(self.folder)} | variables)
        self.addCleanup(process.terminate)
        return process

    def see(self, text: str) -> None:
        def look() -> bool:
            while select.select([self.terminal], [], [], 0)[0]:
                self.screen += os.read(self.terminal, 65536)
            return text.encode() in self.screen
        try:
            wait(look, text)
        except TimeoutError:
            self.fail(f"{text!r} is not in {self.screen!r}")

    def metrics(self) -> dict[str, float]:
        request = urllib.request.Request(f"{self.farm.url}/metrics",
                                         headers={"Authorization": f"Bearer {self.farm.token}"})
        lines = urllib.request.urlopen(request).read().decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    def test_a_terminal_shows_progress_and_how_to_answer(self) -> None:
        file = self.file(stage("a"), stage("slow", self.gate()), stage("ship", approval="Go?"))
        run = self.on_terminal("run", file, DROVER_HOME=str(self.farm.home))
        self.see("[1 of 3 stages done; running slow")
        self.open()
        self.see(f"drover approve {file.stem} 1 ship")
        self.drover("approve", file.stem, 1, "ship")
        self.see("critical path")
        self.assertEqual(run.wait(30), 0)

    def test_progress_does_not_wipe_out_a_line_that_has_not_ended(self) -> None:
        file = self.file(stage("a", "printf begun", self.gate()),
                         stage("b", self.gate("b"), needs=[]))
        self.on_terminal("run", file, DROVER_HOME=str(self.farm.home))
        self.see("begun")
        self.open("b")
        self.reach((file.stem, 1), "b", "finished")
        self.open()
        self.see("critical path")
        self.assertRegex(self.screen, b"begun[^\r]*\r\n")

    def test_without_a_master_the_terminal_asks(self) -> None:
        run = self.on_terminal("run", self.file(stage("ship", self.note(), approval="Go?")))
        self.see("Go? [y/N]")
        os.write(self.terminal, b"y\n")
        self.see("critical path")
        self.assertEqual((run.wait(30), self.notes()), (0, ["ship"]))

    def test_an_interrupt_at_the_question_ends_the_run(self) -> None:
        run = self.on_terminal("run", self.file(stage("ship", self.note(), approval="Go?")))
        self.see("Go? [y/N]")
        run.send_signal(signal.SIGINT)
        self.see("cancel")
        self.assertEqual((run.wait(30), self.notes()), (130, []))

    def test_a_pipe_gets_the_log_and_no_progress(self) -> None:
        job = self.job(stage("a", "sleep 0.3"), stage("b"))
        self.assertEqual(self.farm.cli("run", job).decode(), self.log((job, 1)))

    def test_the_critical_path_is_the_chain_that_took_longest(self) -> None:
        build = self.start(stage("a"), stage("quick"), stage("slow", self.gate(), needs=["a"]),
                           stage("z", needs=["quick", "slow"]))
        self.reach(build, "quick", "finished")
        self.open()
        self.succeed(build)
        self.assertIn("critical path: a > slow > z\n", self.drover("show", *build))

    def test_the_queue_says_why_each_stage_waits(self) -> None:
        build = self.start(stage("holds", self.gate(), lock="db"),
                           stage("locked", needs=[], lock="db"),
                           stage("homeless", needs=[], labels="sparc"),
                           stage("asks", needs=[], approval="Go?"))
        self.arrival()
        self.reach(build, "homeless", "queued", "sparc")
        listed = self.drover("queue")
        for words in "locked.*db", "homeless.*sparc", r"asks.*Go\?":
            self.assertRegex(listed, words)

    def test_each_attempt_has_a_log_writer_under_its_build_until_it_ends(self) -> None:
        build = self.start(stage("a", self.gate("a"), log={"policy": "durable"}),
                           stage("b", self.gate("b"), needs=[], log={"policy": "staged"}))
        self.arrival("a")
        self.arrival("b")
        actors = {actor["id"]: actor for actor in self.json("actors")}
        writers = [actor for actor in actors.values() if actor["kind"] == "log-writer"]
        self.assertEqual({each["state"]["stage"]: each["state"]["policy"] for each in writers},
                         {"a": "durable", "b": "staged"})
        self.assertEqual({actors[each["parent"]]["parent"] for each in writers},
                         {"master/build/%s#%d" % build})
        self.open("all gates")
        wait(lambda: not any(build[0] in actor["id"] for actor in self.json("actors")), "their end")

    def test_metrics_count_a_build_once_and_each_of_its_attempts(self) -> None:
        before = self.metrics()
        self.passes(stage("a", self.fails_once(), retry={"failure": 1}), stage("b"))
        passed = 'drover_builds_total{result="success"}'
        wait(lambda: self.metrics()[passed] > before[passed], "the count, after the commit")
        after = self.metrics()
        names = 'builds_total{result="success"}', 'builds_total{result="failure"}', \
            'stages_total{result="success"}', 'stages_total{result="failure"}'
        self.assertEqual([after[f"drover_{n}"] - before[f"drover_{n}"] for n in names],
                         [1, 0, 2, 1])

    def test_a_job_without_stages_is_shown_as_it_was(self) -> None:
        record = self.passes(steps=[{"sh": "true"}])
        self.assertEqual((results(record), len(record["steps"])), ({"main": "success"}, 1))
        self.assertNotIn("stage",
                         (self.drover("show", *key(record)) + self.log(key(record))).lower())


if __name__ == "__main__":
    main()
