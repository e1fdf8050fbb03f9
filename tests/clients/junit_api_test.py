"""Test reports and unstable builds through Jenkins's API, with python-jenkins and curl."""

import ast
import json
import unittest

from benchmarks.measure import peak_mib
from client_case import ClientCase
from farm_case import IS_SANITIZED, main

REPORT = """<testsuites>
<testsuite name="sums">
  <testcase classname="Sum" name="zero" time="0.25"/>
  <testcase classname="Sum" name="adds" time="1.5">
    <failure message="2 != 3">at Sum.java:7</failure>
  </testcase>
</testsuite>
<testsuite name="rest">
  <testcase classname="Rest" name="later"><skipped message="not yet"/></testcase>
</testsuite>
</testsuites>"""
WRITE = f"echo '{REPORT}' > report.xml"


class ReportTest(ClientCase):
    def test_a_failed_test_makes_a_build_unstable_and_has_an_age(self) -> None:
        fine = """echo '<testsuite><testcase name="a"/></testsuite>' > report.xml"""
        script = f"if [ $BUILD_NUMBER = 1 ]; then {fine}; else {WRITE}; fi"
        self.farm.add_job("sum", script, tests=["*.xml"])
        builds = [self.finish("sum", self.start("sum")) for _ in range(3)]
        self.assertEqual([one["result"] for one in builds], ["SUCCESS", "UNSTABLE", "UNSTABLE"])
        self.assertEqual(builds[2]["actions"][-1], {
            "_class": "hudson.tasks.junit.TestResultAction",
            "failCount": 1, "skipCount": 1, "totalCount": 3, "urlName": "testReport",
        })  # fmt: skip
        job = self.server.get_job_info("sum")
        self.assertEqual((job["color"], job["lastFailedBuild"]), ("yellow", None))
        links = {"Stable": 1, "Unstable": 3, "Successful": 3, "Unsuccessful": 3}
        self.assertEqual({link: job[f"last{link}Build"]["number"] for link in links}, links)

        report = self.server.get_build_test_report("sum", 3)
        self.assertEqual([report[f"{kind}Count"] for kind in ["pass", "fail", "skip"]], [1, 1, 1])
        self.assertEqual((report["duration"], report["empty"]), (1.75, False))
        sums, rest = report["suites"]
        self.assertEqual((sums["name"], sums["duration"]), ("sums", 1.75))
        self.assertEqual((sums["cases"][0]["status"], sums["cases"][0]["age"]), ("PASSED", 0))
        self.assertEqual(sums["cases"][1], {
            "className": "Sum", "name": "adds", "status": "FAILED", "duration": 1.5,
            "errorDetails": "2 != 3", "errorStackTrace": "at Sum.java:7", "age": 2,
            "failedSince": 2, "skipped": False, "skippedMessage": None,
            "stdout": None, "stderr": None,
        })  # fmt: skip
        [later] = rest["cases"]
        self.assertEqual((later["status"], later["skippedMessage"]), ("SKIPPED", "not yet"))

        path = "/job/sum/lastBuild/testReport/api/"
        self.assertEqual(ast.literal_eval(self.curl(path + "python").body.decode()), report)
        pretty = self.curl(path + "json?pretty=true").body.decode()
        self.assertEqual(pretty, json.dumps(report, indent=2, sort_keys=True))

    def test_a_tree_picks_from_the_suites_of_all_stages(self) -> None:
        stage = {"name": "t", "matrix": {"N": [1, 2]}, "steps": [{"sh": WRITE}], "tests": ["*.xml"]}
        self.finish("both", self.start(self.add_pipeline("both", stage)))
        path = "/job/both/1/testReport/api/json?tree="
        kind = "hudson.tasks.junit.TestResult"
        self.assertEqual(self.get(path + "failCount"), {"_class": kind, "failCount": 2})
        for tree, suites in {
            "suites[duration]": [{"duration": 1.75}, {"duration": 0}] * 2,
            "suites[cases[name]{1}]{2,}": [{"cases": [{"name": "adds"}]}, {"cases": []}],
            "suites[enclosingBlockNames]{1,3}": [
                {"enclosingBlockNames": [f"t[N={number}]"]} for number in (1, 2)
            ],
            "suites[name]{1000000000000,}": [],
        }.items():
            self.assertEqual(self.get(path + tree)["suites"], suites, tree)
        self.assertEqual(self.curl(path + "suites[").status, 400)

    def test_a_build_without_tests_has_no_report(self) -> None:
        build = self.finish("none", self.start(self.farm.add_job("none", "true")))
        self.assertEqual(len(build["actions"]), 1)
        self.assertIsNone(self.server.get_build_test_report("none", 1))

    @unittest.skipIf(IS_SANITIZED, "a sanitizer holds on to freed memory")
    def test_a_large_report_is_not_held_in_memory(self) -> None:
        count = 200_000
        cases = f"""seq -f '<testcase classname="C" name="%.0f"/>' {count}"""
        script = f"(echo '<testsuite>'; {cases}; echo '</testsuite>') > report.xml"
        self.finish("large", self.start(self.farm.add_job("large", script, tests=["*.xml"])))
        before = peak_mib(self.farm.master.pid)
        [suite] = self.server.get_build_test_report("large", 1)["suites"]
        self.assertEqual((len(suite["cases"]), suite["cases"][-1]["name"]), (count, str(count)))
        self.assertLess(peak_mib(self.farm.master.pid) - before, 20)


if __name__ == "__main__":
    main()
