"""Test reports, from the files that a step leaves to `drover tests`."""

import json
import urllib.request

from benchmarks.measure import peak_mib
from farm_case import main
from pipeline_case import Keys, PipelineCase, key, results, stage, stages, wait


def suite(**cases: str) -> str:
    """Each case is given by what it holds."""
    inner = "".join(f'<testcase classname="C" name="{n}">{x}</testcase>' for n, x in cases.items())
    return f'<testsuite name="S">{inner}</testsuite>'


FAILS = '<failure message="2 is not 3">at line 7</failure>'


class Reports(PipelineCase):
    def report(self, text: str | bytes, name: str = "report") -> str:
        """A script that leaves this report, or whichever is later given the same name."""
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return f"cp {self.folder / name} r.xml"

    def reporting(self, name: str, text: str | bytes, **keys: object) -> Keys:
        return stage(name, self.report(text, name), tests=["*.xml"], **keys)

    def cases(self, *arguments: object) -> dict[str, Keys]:
        return {case["name"]: case for case in self.json("tests", *arguments)["cases"]}

    def read(self, text: str | bytes) -> dict[str, Keys]:
        return self.cases(*key(self.build(self.reporting("t", text))))

    def jenkins(self, path: str) -> Keys:
        request = urllib.request.Request(f"{self.farm.url}/job/{path}/api/json",
                                         headers={"Authorization": f"Bearer {self.farm.token}"})
        return dict(json.load(urllib.request.urlopen(request)))

    def test_a_failed_test_makes_a_plain_job_unstable_and_leads_its_summary(self) -> None:
        script = self.report(suite(adds=FAILS, fine="", later="<skipped/>"))
        file = self.file(steps=[{"sh": script}], tests=["*.xml"])
        self.assertRegex(self.drover("run", file, status=123), r"C\.adds\s+2 is not 3")
        self.assertRegex(self.drover("show", file.stem), r"^1 of 3 tests failed:\s+C\.adds")
        listed = self.json("tests", file.stem, "--failed")
        self.assertEqual([listed[n] for n in ("total", "passed", "failed", "skipped")],
                         [3, 1, 1, 1])
        self.assertEqual([(c["suite"], c["class"], c["name"]) for c in listed["cases"]],
                         [("S", "C", "adds")])

    def test_jenkins_clients_see_an_unstable_build(self) -> None:
        job, _ = key(self.build(self.reporting("t", suite(a=FAILS, b="", c="<skipped/>"))))
        self.assertEqual(self.jenkins(f"{job}/1")["result"], "UNSTABLE")
        self.assertEqual(self.jenkins(job)["color"], "yellow")

    def test_jenkins_clients_see_the_report(self) -> None:
        job, _ = key(self.build(self.reporting("t", suite(a=FAILS, b="", c="<skipped/>"))))
        report = self.jenkins(f"{job}/1/testReport")
        self.assertEqual([report[n] for n in ("passCount", "failCount", "skipCount")], [1, 1, 1])
        self.assertEqual(len(report["suites"][0]["cases"]), 3)

    def test_an_unstable_stage_has_passed_and_a_failed_one_keeps_its_report(self) -> None:
        record = self.build(self.reporting("a", suite(x=FAILS)),
                            stage("b", self.report(suite(y=FAILS)), "exit 2", tests=["*.xml"]))
        self.assertEqual(results(record), {"a": "unstable", "b": "failure"})
        self.assertEqual([*self.cases(*key(record))], ["x", "y"])
        self.assertEqual([*self.cases(*key(record), "--stage", "b")], ["y"])

    def test_cases_are_read_as_their_runners_mean_them(self) -> None:
        cases = self.read(
            '<testsuites tests="99"><testsuite tests="5" failures="5"/><testsuite><testsuite>'
            + suite(error="<error/>", several="<skipped/><failure/><error/>",
                    flaky="<flakyFailure/>", rerun="<rerunFailure/>")
            + '<testcase name="notrun" status="notrun"/><testcase name="off" status="disabled"/>'
            '</testsuite></testsuite></testsuites>')
        self.assertEqual({name: case["result"] for name, case in cases.items()}, {
            "error": "failed", "several": "failed", "flaky": "passed", "rerun": "failed",
            "notrun": "skipped", "off": "skipped"})
        self.assertEqual([name for name, case in cases.items() if case["flaky"]], ["flaky"])

    def test_an_error_of_a_whole_suite_is_one_failed_case(self) -> None:
        cases = self.read('<testsuite name="S"><error message="no database"/></testsuite>')
        self.assertEqual([(c["result"], c["message"]) for c in cases.values()],
                         [("failed", "no database")])

    def test_encodings_and_times_are_read_as_meant(self) -> None:
        text = '<testsuite><testcase name="é" time="1,234.5"/></testsuite>'
        latin = f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode("latin-1")
        for data in text.encode("utf-8-sig"), text.encode("utf-16"), latin:
            self.assertEqual(self.read(data)["é"]["duration_ms"], 1234500)

    def test_no_entity_is_expanded(self) -> None:
        (self.folder / "private").write_text("expanded")
        for entity in f'SYSTEM "file://{self.folder}/private"', '"expanded"':
            record = self.build(self.reporting(
                "t",
                f"<!DOCTYPE testsuite [<!ENTITY e {entity}>]>" + suite(a="<error>&e;</error>")))
            self.assertEqual(record["result"], "unstable")
            self.assertNotIn("expanded", json.dumps(self.cases(*key(record))))

    def test_a_test_may_print_200_megabytes(self) -> None:
        script = ("{ echo '<testsuite><testcase name=\"a\"><system-out>'; "
                  "yes | head -c 200M; echo '</system-out></testcase></testsuite>'; } > r.xml")
        before = peak_mib(self.agents["a1"].pid)
        record = self.passes(stage("t", script, tests=["r.xml"], labels="a1"))
        self.assertEqual(record["tests"]["passed"], 1)
        self.assertLess(peak_mib(self.agents["a1"].pid), before + 50)

    def test_no_report_or_a_broken_one_makes_the_stage_unstable_and_says_so(self) -> None:
        record = self.build(stage("none", tests=["out/*.xml"]),
                            self.reporting("cut", suite(a="", b="")[:-30]),
                            self.reporting("empty", ""),
                            self.reporting("other", "<html/>"))
        self.assertEqual(set(results(record).values()), {"unstable"})
        self.assertIn("out/*.xml", stages(record)["none"]["why"])
        self.assertIn("r.xml", stages(record)["cut"]["why"])

    def test_a_report_that_an_earlier_build_left_does_not_count(self) -> None:
        job = self.job(stage("t", f"[ $BUILD_NUMBER = 2 ] || {self.report(suite(a=''))}",
                             tests=["*.xml"]), labels="a1")
        ends = [self.end(self.submit(job)) for _ in range(3)]
        self.assertEqual([each["result"] for each in ends], ["success", "unstable", "success"])
        self.assertEqual(self.cases(job, 2), {})

    def test_a_report_that_came_as_an_input_is_not_counted_again(self) -> None:
        record = self.build(self.reporting("a", suite(x=FAILS), artifacts=["r.xml"], labels="a1"),
                            stage("b", f"echo '{suite(y='')}' > own.xml", tests=["*.xml"],
                                  labels="a2"))
        self.assertEqual([*self.cases(*key(record), "--stage", "b")], ["y"])

    def test_a_failure_is_dated_from_the_first_build_of_its_streak(self) -> None:
        job = self.job(self.reporting("t", ""))
        since = []
        for held in FAILS, "", FAILS, FAILS, None, FAILS:
            self.report("broken" if held is None else suite(a=held), "t")
            cases = self.cases(*key(self.end(self.submit(job))))
            since.append(cases.get("a", {}).get("failing_since"))
        self.assertEqual(since, [1, None, 3, 3, None, 3])

    def test_a_test_that_passes_on_a_further_attempt_is_flaky(self) -> None:
        script = (f"{self.report(suite(a=FAILS, b=''), 'bad')}; {self.fails_once()}; "
                  f"{self.report(suite(a='', b=''))}")
        build = key(self.passes(stage("t", script, tests=["*.xml"], retry={"failure": 1})))
        self.assertEqual([*self.cases(*build, "--flaky")], ["a"])
        self.assertEqual(self.json("tests", *build)["total"], 2)

    def test_a_test_is_flaky_on_one_commit_and_not_when_a_commit_mends_it(self) -> None:
        job = self.job(stage("t", self.checkout(), self.report(""), tests=["*.xml"]))
        flaky = []
        for is_new, held in (True, FAILS), (True, ""), (False, FAILS), (True, FAILS), (False, ""):
            if is_new:
                self.commit()
            self.report(suite(a=held))
            flaky.append("a" in self.cases(*key(self.end(self.submit(job))), "--flaky"))
        self.assertEqual(flaky, [False, False, True, False, True])

    def test_a_test_that_fails_in_one_cell_of_a_matrix_is_not_flaky(self) -> None:
        self.report(suite(a=FAILS), "1")
        self.report(suite(a=""), "2")
        build = key(self.build(
            stage("t", f"cp {self.folder}/$N r.xml", matrix={"N": [1, 2]}, tests=["*.xml"])))
        self.assertEqual(self.cases(*build, "--flaky"), {})
        self.assertEqual(self.json("tests", *build, "--stage", "t")["total"], 2)

    def test_the_slowest_come_first_from_all_stages(self) -> None:
        def timed(*seconds: int) -> str:
            return "<testsuite>%s</testsuite>" % "".join(
                f'<testcase name="t{n}" time="{n}"/>' for n in seconds)

        build = key(self.passes(self.reporting("a", timed(2, 9, 1)),
                                self.reporting("b", timed(10, 3))))
        self.assertEqual([*self.cases(*build, "--slowest", 3)], ["t10", "t9", "t3"])
        limited = self.farm.api("jobs/%s/builds/%d/tests?slowest=3&limit=1" % build)
        self.assertEqual([case["name"] for case in limited["cases"]], ["t10"])

    def test_a_secret_in_a_report_is_neither_stored_nor_shown(self) -> None:
        self.secret("KEY", "open&sesame-99")
        written = "open&amp;sesame-99"
        text = (f'<testsuite name="{written}"><testcase name="{written}"><failure message="got '
                f'{written}">open<![CDATA[&]]>sesame-99</failure></testcase></testsuite>')
        build = key(self.build(self.reporting("t", text, secrets=["KEY"])))
        self.assertIn("got *", self.drover("tests", *build))
        self.assertNotIn("sesame", self.drover("tests", *build, "--json"))
        self.assertEqual(self.files_with("sesame-99"), [])

    def test_a_retry_does_not_take_over_a_failed_test_without_saying_so(self) -> None:
        first = key(self.build(self.reporting("a", suite(x=FAILS)), stage("b", self.fails_once())))
        record = self.end(self.retry(first))
        self.assertEqual((record["result"], [*self.cases(*key(record))]), ("unstable", ["x"]))

    def test_a_report_counts_for_the_stage_that_wrote_it_whatever_its_date(self) -> None:
        record = self.build(
            stage("a", self.report(suite(x="")), "touch -d 2001-01-01 r.xml"),
            stage("b", f"echo '{suite(y='')}' > own.xml"), tests=["*.xml"], workspace="shared")
        self.assertEqual([(c["stage"], n) for n, c in self.cases(*key(record)).items()],
                         [("a", "x"), ("b", "y")])

    def test_a_report_is_found_under_names_with_spaces_and_accents(self) -> None:
        move = "mkdir 'Test Results' && mv r.xml 'Test Results/Prüfung (1).xml'"
        for glob in "Test Results/*.xml", "**/*.xml":
            record = self.build(stage("a", self.report(suite(x="")), move, tests=[glob]))
            self.assertEqual([*self.cases(*key(record))], ["x"])

    def test_a_build_may_have_a_million_cases_and_no_more(self) -> None:
        script = ("{ echo '<testsuite>'; seq -f '<testcase name=\"t%.0f\"/>' $N; "
                  "echo '</testsuite>'; } > r.xml")
        record = self.build(stage("a", script, env={"N": "1000000"}),
                            stage("b", script, env={"N": "1"}), tests=["r.xml"])
        self.assertEqual(results(record), {"a": "success", "b": "unstable"})
        self.assertEqual(record["tests"]["total"], 1000000)

    def test_reports_go_with_their_builds_and_a_streak_is_remembered(self) -> None:
        job = self.job(self.reporting("t", suite(a=FAILS)), keep={"builds": 1})
        for _ in range(3):
            self.end(self.submit(job))
        folder = self.farm.home / "builds" / job
        wait(lambda: all(file.name.startswith("3") for file in folder.iterdir()), "retention")
        self.assertEqual(self.cases(job)["a"]["failing_since"], 1)


if __name__ == "__main__":
    main()
