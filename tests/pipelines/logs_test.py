"""A pipeline's log, whole and in parts."""

import http.client
import re

from benchmarks.farm import Build
from farm_case import main
from pipeline_case import PipelineCase, key, stage, wait

STAMP = re.compile(r"^\[\d\d:\d\d:\d\d\.\d{3}\] ", re.MULTILINE)


class Logs(PipelineCase):
    def sample(self) -> Build:
        return key(self.passes(
            stage("late", "seq 3", needs=["early"], log={"policy": "staged"}),
            stage("early", "printf 'no end'", self.fails_once(), needs=[], retry={"failure": 1},
                  log={"policy": "durable"}),
            stage("never", when='JOB_NAME == ""')))

    def get(self, path: str, **headers: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self.farm.http, timeout=30)
        connection.request("GET", path, None,
                           {"Authorization": f"Bearer {self.farm.token}"} | headers)
        return connection.getresponse()

    def test_the_whole_is_its_attempts_in_the_order_in_which_they_started(self) -> None:
        build = self.sample()
        parts = [self.log(build, "--stage", "early", "--attempt", 1),
                 self.log(build, "--stage", "early"), self.log(build, "--stage", "late")]
        self.assertIn("exited with 7", parts[0])
        self.assertEqual(self.log(build), "".join(parts))
        self.assertEqual(self.log(build, "--follow"), "".join(parts))
        self.assertEqual(self.get("/job/%s/%d/consoleText" % build).read().decode(), "".join(parts))
        self.assertEqual(self.farm.show(build)["log"]["bytes"], len("".join(parts)))

    def test_offsets_and_ranges_hold_across_the_joins(self) -> None:
        build = self.sample()
        whole = self.log(build).encode()
        join = len(self.log(build, "--stage", "early", "--attempt", 1))
        for start in 0, join - 1, join, join + 1, len(whole) - 1:
            self.assertEqual(self.log(build, "--from", start).encode(), whole[start:])
        self.assertEqual(self.log(build, "--from", len(whole), "--follow"), "")
        for asked, part in [(f"{join - 5}-{join + 4}", whole[join - 5:join + 5]),
                            (f"{join}-", whole[join:]), ("-300", whole[-300:])]:
            answer = self.get("/api/v1/jobs/%s/builds/%d/log" % build, Range=f"bytes={asked}")
            self.assertEqual((answer.status, answer.read()), (206, part))
        self.assertEqual(self.log(build, "--stage", "late", "--from", 10),
                         self.log(build, "--stage", "late")[10:])

    def test_a_tail_reaches_back_over_stages(self) -> None:
        build = self.sample()
        for options in list[str](), ["--stage", "late"]:
            lines = self.log(build, *options).splitlines(keepends=True)
            for count in 1, 7, 8, 12, 1000:
                self.assertEqual(self.log(build, *options, "--tail", count),
                                 "".join(lines[-count:]))

    def test_every_line_has_a_time(self) -> None:
        build = self.sample()
        for options in list[str](), ["--stage", "late"], ["--tail", "12"]:
            plain = self.log(build, *options)
            self.assertEqual(STAMP.subn("", self.log(build, *options, "--timestamps")),
                             (plain, plain.count("\n")))

    def test_every_line_has_a_time_while_stages_are_followed(self) -> None:
        build = self.start(*(stage(f"s{n}", "sleep 0.02") for n in range(40)))
        stamped = self.log(build, "--follow", "--timestamps")
        self.assertEqual([line for line in stamped.splitlines() if not STAMP.match(line)], [])

    def test_what_has_no_log_is_explained(self) -> None:
        build = self.sample()
        self.assertIn("early", self.refused("logs", *build, "--stage", "erly"))
        self.assertIn("2", self.refused("logs", *build, "--stage", "early", "--attempt", 3))
        self.assertIn("stage", self.refused("logs", *build, "--attempt", 1))
        self.assertIn("condition is false", self.refused("logs", *build, "--stage", "never"))

    def test_the_log_grows_only_at_its_end_while_stages_run_side_by_side(self) -> None:
        build = self.start(stage("a", "echo one", self.gate(), "echo two"),
                           stage("b", "echo three", needs=[]))
        self.reach(build, "b", "finished")
        early = wait(lambda: (text := self.log(build)) * ("\none\n" in text), "the first line")
        self.assertEqual(self.printed(build, "b"), ["three"])
        following = self.farm.follow(build)
        self.open()
        self.succeed(build)
        self.assertTrue(self.log(build).startswith(early))
        self.assertEqual(following.read().decode(), self.log(build))

    def test_a_stage_can_be_followed_before_it_starts_and_no_further_than_its_end(self) -> None:
        build = self.start(stage("a", "sleep 0.5"), stage("b", "echo seen"),
                           stage("c", self.gate()))
        self.assertEqual(self.printed(build, "b", "--follow"), ["seen"])
        self.assertEqual(self.farm.show(build)["state"], "running")

    def test_following_a_stage_ends_when_it_is_skipped(self) -> None:
        build = self.start(stage("a", "sleep 0.5; false"), stage("b"),
                           stage("c", self.gate(), run_on="always"))
        self.drover("logs", *build, "--stage", "b", "--follow", status=None)
        self.assertEqual(self.farm.show(build)["state"], "running")

    def test_no_line_is_lost_when_the_master_dies_among_stages(self) -> None:
        build = self.start(stage("t", "seq 5000", self.gate("$N"), "seq 5001 9000",
                                 matrix={"N": [1, 2]}),
                           stage("z", "echo end"))
        self.arrival("1")
        self.arrival("2")
        self.farm.kill_master()
        self.open("all gates")
        self.farm.start_master()
        self.succeed(build)
        lines = [line for line in self.log(build).splitlines() if not line.startswith("[drover]")]
        self.assertEqual(lines, 2 * [str(n) for n in range(1, 9001)] + ["end"])

    def test_a_stage_has_its_own_limit(self) -> None:
        record = self.build(stage("a", "seq 100000"),
                            stage("b", "seq 100000", log={"limit": "64KiB"}))
        self.assertRegex(record["why"], "stage b.*limit")


if __name__ == "__main__":
    main()
