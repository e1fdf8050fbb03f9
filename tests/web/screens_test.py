"""The screens that people move between all day, on a desk and on a phone."""

import json
import subprocess
import unittest

from benchmarks.farm import ENVIRONMENT, PROGRAM, end_children, scratch
from benchmarks.measure import until
from browser import Browser
from farm_case import main
from page_case import PageCase
from selenium.webdriver import Keys

LONG = "n" * 64


class ScreensTest(PageCase):
    def overflows(self) -> bool:
        return bool(self.page.evaluate("""[document.documentElement, ...document.querySelectorAll(
            'dialog')].some((each) => each.scrollWidth > each.clientWidth)"""))

    def test_jobs_show_their_results_by_ref_and_a_build_its_changes(self) -> None:
        page, repository = self.page, self.farm.folder / "shop"
        git = f"git -C {repository} -c user.name=Ada -c user.email=ada@example.org"
        subprocess.run(f"git init -qb main {repository}; {git} commit -q --allow-empty -m first",
                       shell=True, check=True)
        self.farm.add_job("shop", "[ ! -e bug ]", source={"url": str(repository), "poll": "1h"})
        self.farm.cli("run", "shop")
        subprocess.run(f"{git} branch good; touch {repository}/bug; {git} add bug; "
                       f"{git} commit -qm 'Add a <b>bug</b>'", shell=True, check=True)
        self.farm.cli("run", "shop", "--ref", "good")
        self.farm.attempt("run", "shop")
        page.sign_in(self.farm.token, "/jobs")
        page.wait_for("[data-key='refs/heads/main']", "failure")
        page.wait_for("[data-key='refs/heads/good']", "success")
        marks = "[...document.querySelectorAll(\"[data-key='refs/heads/main'] .mark\")]"
        states = page.evaluate(f"{marks}.map((mark) => mark.dataset.state)")
        self.assertEqual([states[0], states[-1]], ["success", "failure"])
        page.click("main")
        page.wait_for("h2", "History of main")
        page.open("/job/shop/lastFailedBuild/")
        page.wait_for(".heading", "failure")
        page.wait_for("aside", "Add a <b>bug</b>")
        self.assertRegex(page.evaluate("location.pathname"), r"^/job/shop/\d+/$")

    def test_an_agent_s_screen_has_its_builds_and_wipes_a_workspace(self) -> None:
        page = self.page
        self.run_job("messy", "touch mess")
        page.sign_in(self.farm.token, "/job/messy/lastBuild/")
        page.click("a1")
        page.wait_for("[data-key=Lately]", "messy #1")
        self.assertTrue(list(self.farm.folder.glob("a1/workspaces/*/mess")))
        page.click("Wipe a workspace")
        page.type("messy", Keys.ENTER)
        page.wait(lambda: not list(self.farm.folder.glob("a1/workspaces/*/mess")), "the wiping")

    def test_the_agents_screen_shows_a_pool_and_its_trouble(self) -> None:
        self.farm.cli("pools", "add", "cloud", "--min=1", "--max=2", "--start=false", "--stop=true")
        self.addCleanup(self.farm.cli, "pools", "remove", "cloud")
        self.page.sign_in(self.farm.token, "/agents")
        self.page.wait_for("[data-key=cloud]", "1 to 2")
        self.page.wait_for(".warning", "exited with 1")

    def test_the_doctor_has_a_screen_and_the_charts_have_a_past(self) -> None:
        page = self.page
        self.start_job("nowhere", "true", labels="mars")
        page.wait(lambda: len(self.farm.api("activity?history=1")["history"]) > 3, "a past")
        page.sign_in(self.farm.token)
        page.wait_for(".chart", "B/s")
        self.assertGreater(page.evaluate("document.querySelector('polyline').points.length"), 3)
        self.farm.cli("queue", "pause")
        self.addCleanup(self.farm.cli, "queue", "resume")
        page.click("Doctor")
        page.wait_for(".finding code", "drover queue resume")

    def test_run_again_follows_the_job_and_is_offered_only_where_it_works(self) -> None:
        page = self.page
        self.run_job("renamed", "true", parameters={"OLD": "a", "TEXT": "b"})
        self.farm.add_job("renamed", "true", parameters={"NEW": "a", "TEXT": "c"})
        page.sign_in(self.farm.token, "/job/renamed/1/")
        page.click("Pin")
        page.wait_for("button", "Unpin")
        page.click("Run again")
        page.driver.find_element("id", "parameter-TEXT").send_keys(Keys.END)
        page.driver.execute_cdp_cmd("Input.insertText", {"text": "1\nline 2"})
        page.click("Start build")
        page.wait_for(".heading", "renamed #2success")
        parameters = self.farm.show(("renamed", 2))["parameters"]
        self.assertEqual(parameters, {"NEW": "a", "TEXT": "b1\nline 2"})
        self.farm.cli("jobs", "disable", "renamed")
        page.wait(lambda: "Run again" not in page.text("button"), "the button's end")

        self.farm.add_job("mine", "true")
        self.farm.add_job("theirs", "true")
        page.sign_in(self.token("user", "narrow", jobs=["mine"]), "/jobs")
        page.wait_for("[data-key=mine] button", "Run")
        self.assertEqual(page.text("main button"), "Run")

    def test_back_keeps_the_filter_and_the_place(self) -> None:
        page = self.page
        for number in range(60):
            self.farm.add_job(f"many-{number}", "true")
        page.sign_in(self.farm.token, "/jobs")
        page.wait_for("td", "many-59")
        page.type("/", "many")
        page.click("many-50")
        page.wait_for("h1", "many-50")
        page.driver.back()
        page.wait(lambda: "many-50" in page.seen("td.name a"), "the same place")
        self.assertEqual(page.evaluate("document.querySelector('input').value"), "many")

    def test_a_phone_shows_reasons_and_builds_first_and_long_names_fit(self) -> None:
        page = self.page
        self.farm.add_agents([LONG], "--labels", "remote")
        self.addCleanup(self.farm.cli, "agents", "remove", LONG)
        self.start_job(LONG, "true", labels="venus", parameters={"P" * 100: "v" * 200})
        self.addCleanup(page.resize, 1280, 800)
        page.resize(390, 750)
        page.sign_in(self.farm.token)
        page.wait_for(".chart", "B/s")
        page.wait(lambda: "venus" in "".join(page.seen(".reason")), "the reason on the screen")
        for width in 390, 1280:
            page.resize(width, 750)
            for path in "/", "/queue", "/agents", f"/agents/{LONG}", "/actors", f"/job/{LONG}/":
                page.open(path)
                page.wait_for("main .card", "remote" if "agents" in path else LONG)
                self.assertFalse(self.overflows(), (width, path))
            page.click("Run")
            self.assertFalse(self.overflows(), width)


class TlsTest(unittest.TestCase):
    def test_a_build_is_run_and_read_over_tls(self) -> None:
        folder = self.enterContext(scratch())
        self.addCleanup(end_children)
        home, ports = folder / "master", ["--http", "127.0.0.1:0", "--cluster", "127.0.0.1:0"]
        subprocess.run("openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out chain "
                       "-subj /CN=127.0.0.1".split(), cwd=folder, check=True, capture_output=True)
        subprocess.Popen([PROGRAM, "master", "--home", home, "--local-agents", "1", *ports,
                          "--staging", "staging", "--http-certificate=chain", "--http-key=key"],
                         cwd=folder, env=ENVIRONMENT,
                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until((home / "endpoints.json").exists, "the master")
        url = json.loads((home / "endpoints.json").read_text())["url"]
        self.assertRegex(url, "^https://")
        subprocess.run([PROGRAM, "run", "--home", home, "--", "echo", "sealed"],
                       env=ENVIRONMENT, check=True, capture_output=True)
        page = Browser(url, folder)
        self.addCleanup(page.driver.quit)
        page.sign_in((home / "admin.token").read_text().strip(), "/job/adhoc/1/")
        page.click("Run again")
        page.click("Start build")
        page.wait_for(".heading", "adhoc #2success")
        page.wait_to_see("sealed")
        page.click("Download")
        self.assertIn(b"\nsealed\n", page.saved("adhoc-2.log"))
        self.assertEqual(page.faults(), [])


if __name__ == "__main__":
    main()
