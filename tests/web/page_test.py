"""The web page in a real browser, against a real master and agent."""

import json
import urllib.error
import urllib.request

from benchmarks.measure import until
from browser import PATIENCE
from farm_case import main
from page_case import MARKUP, PageCase
from selenium.webdriver import Keys


class PageTest(PageCase):
    def status_of(self, path: str) -> int:
        try:
            with urllib.request.urlopen(self.page.site + path) as response:
                return int(response.status)
        except urllib.error.HTTPError as error:
            return error.code

    def add_tool(self, name: str) -> None:
        program = self.farm.folder / f"tool-{name}" / "bin" / name
        program.parent.mkdir(parents=True)
        program.write_text(f"#!/bin/sh\necho {name} ran\n")
        program.chmod(0o755)
        self.farm.cli("tools", "add", name, program.parents[1])

    def test_a_viewer_signs_in_sees_no_controls_and_leaves_when_revoked(self) -> None:
        page = self.page
        page.sign_in(self.token("viewer", "guest"), "/agents")
        page.wait_for("td", "a1")
        self.assertEqual(page.text("main button"), "")
        self.add_tool("seen")
        page.click("Tools")
        page.wait_for("td", "seen")
        self.assertEqual(page.text("main button"), "")
        self.farm.cli("tokens", "revoke", "guest")
        page.wait_for("h1", "Sign in")
        page.type("mistyped", Keys.ENTER)
        page.wait_for("#notices", "doesn't accept this token")
        self.assertEqual(page.evaluate("sessionStorage.length + localStorage.length"), 0)

    def test_a_build_is_run_followed_across_a_restart_and_cancelled(self) -> None:
        page = self.page
        first = r"printf '\033[31mred\033[0m \033]0;title\a%s\n10%%\r99%%\r\nhalf' " + '"$WORD"'
        then = f"{self.gate('go')}; echo ' and half'"
        self.farm.add_job("greet", f"{first}; {then}", "sleep 600", parameters={"WORD": "plain"})
        page.sign_in(self.token("user", "developer"), "/job/greet/")
        page.wait_for("button", "Run")
        page.type("r", Keys.END, Keys.BACKSPACE * 5, MARKUP, Keys.ENTER)
        page.wait_for("pre", f"red {MARKUP}\n99%\nhalf")
        page.wait_for("dd", MARKUP)
        self.assertEqual(page.evaluate("location.pathname"), "/job/greet/1/")
        self.assertEqual(page.evaluate("document.querySelectorAll('main img, main b').length"), 0)
        self.assertEqual(page.text("pre [style*='--ansi-1']"), "red")
        self.assertNotIn("10%", page.text("pre"))

        self.farm.kill_master()
        page.wait_for("#notices", "doesn't answer")
        self.farm.start_master()
        self.open_gate("go")
        page.wait_for("pre", "99%\nhalf and half\n")
        self.assertEqual(page.text(".row").count("99%"), 1)
        page.wait_for(".steps [data-state=success]", "printf")

        page.click("Cancel")
        page.wait_for(".badge", "cancelled")
        page.click("greet")
        page.wait_for("tr", "greet #1cancelled")

    def test_an_artifact_is_saved_and_the_api_never_shows_it_as_a_page(self) -> None:
        script = f"mkdir site; echo '{MARKUP}' > 'site/<b> 100%.html'; cp site/* site/report.html"
        self.farm.finish(self.farm.submit(self.farm.add_job("site", script, artifacts=["site"])))
        self.page.sign_in(self.farm.token, "/job/site/1/")
        self.page.wait_for(".artifacts", "site/<b> 100%.html")
        self.page.click("site/report.html")
        self.assertEqual(self.page.saved("report.html").decode(), MARKUP + "\n")

        url = f"{self.page.site}/api/v1/jobs/site/builds/1/artifacts/site/report.html"
        headers = {"Authorization": f"Bearer {self.farm.token}"}
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            self.assertEqual(response.headers["Content-Type"], "application/octet-stream")
            self.assertEqual(response.headers["X-Content-Type-Options"], "nosniff")
            self.assertIn("attachment", response.headers["Content-Disposition"])
            self.assertIn("sandbox", response.headers["Content-Security-Policy"])

    def test_a_build_shows_its_tool_and_an_admin_removes_it(self) -> None:
        page = self.page
        self.add_tool("hammer")
        self.farm.finish(self.farm.submit(self.farm.add_job("nail", "hammer", tools=["hammer"])))
        page.sign_in(self.farm.token, "/job/nail/1/")
        page.wait_for("[data-key=Supplies]", "Round trips0")
        self.assertRegex(page.text("[data-key=Supplies] dd"), r"^hammer\|[1-9]\d* B\|0$")

        page.type("5")
        page.wait_for("[data-key=hammer] a", "nail")
        page.tab_to("Remove tool hammer")
        page.type(Keys.ENTER)
        page.wait_for("dialog", "can't be run until it is back: nail")
        self.assertIn(b"hammer", self.farm.cli("tools"))
        page.click("Remove tool")
        until(lambda: "hammer" not in page.text("main"), "the tool's removal", PATIENCE)
        self.assertNotIn(b"hammer", self.farm.cli("tools"))

    def test_an_admin_adds_a_mirror_sees_its_trouble_and_removes_it(self) -> None:
        page, upstream = self.page, self.farm.folder / "upstream"
        page.sign_in(self.farm.token)
        page.click("Tools")
        page.click("Add a mirror")
        page.type("local", Keys.TAB, upstream.as_uri(), Keys.ENTER)
        page.wait_for("dialog .warning", "The master has no folder")
        (upstream / "a/1").mkdir(parents=True)
        (upstream / "a/1/a-1.jar").write_text("not a jar")
        page.click("Add")
        page.wait_for("[data-key=local]", upstream.as_uri())
        page.wait(lambda: page.text("dialog") == "", "the dialog's end")

        script = 'curl -s "$MAVEN_MIRROR_URL/a/1/a-1.jar"'
        self.farm.finish(self.farm.submit(self.farm.add_job("fetch", script, mirrors=["local"])))
        page.wait_for(".warning", "Mirror local cannot fetch a/1/a-1.jar")
        page.wait_for("[data-key=local] a", "fetch")
        page.tab_to("Remove mirror local")
        page.type(Keys.ENTER)
        page.click("Remove mirror")
        page.wait_for(".empty", "There are no mirrors.")
        self.assertEqual(self.farm.api("mirrors"), [])

    def test_the_keyboard_alone_drains_an_agent_and_opens_an_actor(self) -> None:
        page = self.page
        page.sign_in(self.farm.token)
        page.wait_for(".chart", "B/s")
        page.type("3")
        page.wait_for("button", "Drain")
        page.tab_to("Drain a1")
        page.type(Keys.ENTER)
        page.wait_for(".badge", "draining")
        self.assertEqual(self.farm.online(), set())
        self.assertEqual(page.focused(), "Resume a1")
        page.type(Keys.SPACE)
        page.wait_for(".badge", "online")

        page.type("4")
        page.wait_for("td", "a1/")
        page.type("/", "master/scheduler")
        self.assertNotIn("a1/", page.text("td"))
        page.tab_to("master/scheduler")
        page.type(Keys.ENTER)
        page.wait_for("aside h2", "master/scheduler")

    def test_a_ticket_works_once_and_gives_no_more_than_its_token(self) -> None:
        token = self.token("viewer", "reader")

        def ticket(path: str) -> str:
            body = json.dumps({"path": path, "name": "file"}).encode()
            request = urllib.request.Request(
                f"{self.page.site}/api/v1/downloads", body, {"Authorization": f"Bearer {token}"}
            )
            with urllib.request.urlopen(request) as response:
                return str(json.load(response)["url"])

        used, spare = ticket("/api/v1/status"), ticket("/api/v1/status")
        self.assertEqual([self.status_of(used), self.status_of(used)], [200, 404])
        self.assertRaisesRegex(urllib.error.HTTPError, "403", ticket, "/api/v1/tokens")
        for _ in range(63):
            ticket("/api/v1/status")
        self.assertRaisesRegex(urllib.error.HTTPError, "503", ticket, "/api/v1/status")
        self.farm.cli("tokens", "revoke", "reader")
        self.assertEqual(self.status_of(spare), 401)

    def test_only_the_page_s_own_addresses_open_it(self) -> None:
        paths = ["/tools", "/job/a/", "/job/a/1", "/job/a/other", "/job/a/1/other", "/web/no.js"]
        self.assertEqual([self.status_of(path) for path in paths], [200] * 3 + [404] * 3)


if __name__ == "__main__":
    main()
