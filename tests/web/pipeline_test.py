"""Pipelines and test reports on the web page, in a real browser."""

import json
import shlex
from urllib.parse import quote

from farm_case import main
from page_case import MARKUP, PageCase
from selenium.webdriver import Keys

ODD = "a/b &#<b>?+%"


def stage(name: str, script: str = "true", **keys: object) -> dict[str, object]:
    return {"name": name, "steps": [{"name": f"do {name}", "sh": script}], **keys}


class PipelineTest(PageCase):
    def tearDown(self) -> None:
        self.assertEqual(self.page.evaluate("document.querySelector('main img, main b')"), None)
        super().tearDown()

    def start(self, job: str, *stages: object, **keys: object) -> None:
        file = self.farm.folder / f"{job}.json"
        file.write_text(json.dumps({"stages": stages, **keys}))
        self.farm.cli("jobs", "add", file)
        self.farm.submit(job)

    def choose(self, name: str) -> None:
        self.page.wait_for(".pipeline", "Stages")
        self.page.driver.find_element("css selector", f'.stage[data-key="{name}"]').click()
        self.page.wait_for(".stage-title h2", name)

    def test_the_graph_is_live_and_each_stage_is_a_link_to_its_own_log_and_files(self) -> None:
        page, odd = self.page, f"test[V={ODD}]"
        output = f"echo built; echo 'WORD={MARKUP}' >> $STAGE_OUTPUT; {self.gate('built')}"
        check = 'echo "with $V" | tee out.txt'
        self.start(
            "live",
            stage("build", output, outputs=["WORD"]),
            stage("test", check, matrix={"V": [ODD, "plain"]}, artifacts=["out.txt"]),
            stage("never", when='WORD == "other"', needs=["build"]),
        )
        page.sign_in(self.farm.token, "/job/live/latest/")
        page.wait_for(".stage[data-state=running]", "build")
        page.wait_for(".stage[data-key=never]", "waiting for stage build")
        self.choose(odd)
        page.wait_for(".build", "Its log will show here when it starts")
        self.open_gate("built")
        page.wait_for("pre", f"with {ODD}")
        page.wait_for(".steps", "do test")
        page.wait_for(".stage[data-state=skipped]", "its condition is false")
        self.ended("live", 1)

        page.driver.refresh()
        page.wait_for("pre", f"with {ODD}")
        self.assertNotIn("built", page.text("pre"))
        page.click("out.txt")
        self.assertEqual(page.saved("out.txt").decode(), f"with {ODD}\n")
        page.click("Download")
        self.assertNotIn(b"plain", page.saved("live-1-test_V=a_b_b_-1.log"))

        page.evaluate("document.querySelector('.stage[tabindex=\"0\"]').focus()")
        page.type(Keys.ARROW_LEFT, Keys.ENTER)
        page.wait_for("[data-key=Outputs]", MARKUP)
        self.assertEqual(page.evaluate("location.search"), "?stage=build")
        page.click("Whole log")
        page.wait_for("pre", "with plain")
        page.wait_for(".artifacts", "test[V=plain]out.txt")
        page.driver.back()
        page.wait_for(".stage-title h2", "build")

    def test_a_failed_build_opens_on_its_failure_and_a_lost_answer_retries_it_once(self) -> None:
        page, folder = self.page, self.farm.folder
        flaky = f"echo >> {folder}/tries; n=$(wc -l < {folder}/tries); echo try $n; [ $n -gt 2 ]"
        self.start("shaky", stage("first"), stage("second", flaky, retry={"failure": 1}))
        self.ended("shaky", 1)
        page.sign_in(self.token("user", "developer"), "/job/shaky/1/")
        page.wait_for("pre", "try 2")
        page.click("Attempt 1")
        page.wait_for("pre", "try 1")
        self.assertNotIn("try 2", page.text("pre"))

        page.click("Retry")
        page.lose_an_answer()
        page.click("Start build")
        page.wait_for("dialog .warning", "doesn't answer")
        page.click("Start build")
        page.wait_for(".stage.reused", "reused from #1")
        page.wait_for(".heading", "shaky #2success")
        self.assertEqual(self.farm.api("jobs/shaky")["next_number"], 3)

        self.choose("first")
        page.click("Retry stage")
        page.click("Start build")
        page.wait_for(".heading", "shaky #3success")
        self.assertEqual(page.text(".stage.reused"), "")

    def test_a_question_is_noticed_and_answered_once_by_those_who_may(self) -> None:
        page = self.page
        self.start("ask", stage("ship", approval=MARKUP), stage("tell", approval="Tell?", needs=[]))
        page.sign_in(self.token("viewer", "guest"))
        page.wait_for("[data-key='Waiting for an approval']", "ask #1needs approval")
        page.click("ask #1")
        page.wait_for(".question", MARKUP)
        self.assertEqual(page.text(".question button, .heading button"), "")

        page.sign_in(self.token("user", "stranger", jobs=["other"]), "/job/ask/1/")
        page.wait_for(".question", MARKUP)
        self.assertEqual(page.text(".question button, .heading button"), "")

        page.sign_in(self.token("user", "boss", jobs=["ask"]), "/job/ask/1/")
        page.lose_an_answer()
        page.click("Approve")
        page.wait_for(".stage[data-state=success]", "ship")
        second_half = "new MouseEvent('click', {detail: 2})"
        page.evaluate(f"document.querySelector('.question .primary').dispatchEvent({second_half})")
        page.click("Reject")
        page.wait_for(".stage[data-state=cancelled]", "rejected by boss")
        self.assertEqual(page.text("#notices"), "")

    def test_failed_tests_come_first_and_a_job_shows_their_trend(self) -> None:
        page, escaped = self.page, MARKUP.replace("<", "&lt;")
        report = (
            f'<testsuite name="s"><testcase classname="Sums" name="adds {escaped}">'
            f'<failure message="got {escaped}">at line 7</failure></testcase>'
            '<testcase name="crawls" time="9"/>'
            + "".join(f'<testcase name="case{number}"/>' for number in range(300))
            + "</testsuite>"
        )
        mode = {"default": "fast", "choices": ["fast", "slow"], "description": f"How {MARKUP}"}
        script = f"echo {shlex.quote(report)} > r.xml"
        self.farm.add_job(
            "unit", script, tests=["r.xml"], description=MARKUP, parameters={"MODE": mode}
        )
        page.sign_in(self.farm.token, "/job/unit/")
        page.wait_for(".prose", MARKUP)
        page.click("Run")
        page.wait_for("dialog", f"How {MARKUP}")
        page.type(Keys.ARROW_DOWN)
        page.click("Start build")
        page.wait_for(".heading", "unit #1unstable")
        page.wait_for("[data-key=Parameters]", "MODEslow")
        page.wait_for(".cases", f"Sums › adds {MARKUP}")
        page.wait_for(".message", f"got {MARKUP}")
        self.assertEqual(page.text(".pipeline"), "")

        page.click("Retry")
        page.click("Start build")
        page.wait_for(".cases a", "failing since #1")
        page.wait_for(".cases details", "at line 7")
        page.click("Slowest")
        page.wait_for(".cases li:first-child", "crawls")
        page.click("All")
        page.wait_for(".cases", "These are the first 200")
        page.click("Flaky")
        page.wait_for(".cases", "No test is flaky")
        page.click("unit")
        page.wait_for(".trend", "#2: 1 failed, 301 passed")
        page.driver.find_element("css selector", ".trend a").click()
        page.wait_for("h1", "unit #1")

    def test_a_thousand_stages_are_drawn_and_found(self) -> None:
        page, matrix = self.page, {"N": list(range(500))}
        chain = [stage(f"s{number}", approval="Go?") for number in range(1000)]
        self.start("chain", *chain)
        self.start("wide", *(stage(name, matrix=matrix, approval="Go?") for name in "ab"))
        page.sign_in(self.farm.token, "/job/chain/1/")
        page.wait_for(".question", "s0")
        page.evaluate("document.querySelector('.stage').focus()")
        page.type(Keys.END, Keys.ENTER)
        page.wait_for(".stage-title", "s999waitingWaiting for stage s998")

        page.open("/job/wide/1/?stage=" + quote("b[N=499]"))
        page.wait_for(".stage-title", "b[N=499]")
        self.assertEqual(page.evaluate("document.querySelectorAll('.box').length"), 2)
        page.type("/", "a[N=250]")
        page.wait_for(".stage-list", "waiting for an approval")
        self.assertEqual(page.text(".stage-list a"), "a[N=250]")
        page.click("Reject all")
        page.wait_for(".heading", "cancelled")
        self.farm.api("jobs/chain/builds/1/cancel", {})


if __name__ == "__main__":
    main()
