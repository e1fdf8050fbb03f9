"""Signing in with a real OpenID Connect provider, in the page and with `drover login`."""

import json
import os
import socket
import subprocess
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from benchmarks.farm import ENVIRONMENT, PROGRAM, Farm, Process
from benchmarks.measure import until
from browser import PATIENCE, Browser
from farm_case import main

MODULES = os.environ.get("NODE_PATH", "")
SECRET = "a+b/c=d %e:f"
GROUPS = "ops=admin,staff=viewer,web=user:web,leads=admin:web"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@unittest.skipUnless(Path(MODULES, "oidc-provider").exists(), "it needs npm's oidc-provider")
class SignInTest(unittest.TestCase):
    def start(self, *options: str, secret: str = SECRET) -> None:
        port = free_port()
        self.farm = Farm("--oidc-issuer", f"http://127.0.0.1:{port}", "--oidc-client", "drover",
                         "--oidc-groups", GROUPS, *options)
        file = self.farm.folder / "secret"
        file.write_text(secret + "\r\n")
        self.farm.options += ("--oidc-secret-file", str(file))
        self.enterContext(self.farm)
        self.assertEqual(self.findings(), ["failing-sign-in"])
        self.provider: Process = self.farm.launch(
            "provider", ["node", Path(__file__).with_name("provider.js"), port, self.farm.url,
                         SECRET], {"NODE_PATH": MODULES})
        until(lambda: not self.findings(), "the provider", PATIENCE)
        self.page = Browser(self.farm.url, self.farm.folder)
        self.addCleanup(self.page.driver.quit)
        for name, team in ("site", "web"), ("payroll", "finance"):
            self.farm.add_job(name, "true", team=team)

    def findings(self) -> list[str]:
        return [finding["kind"] for finding in self.farm.api("doctor")]

    def convince_provider(self, login: str) -> None:
        self.page.wait_for("h1", "Sign-in")
        self.page.driver.find_element("name", "login").send_keys(login)
        self.page.driver.find_element("name", "password").send_keys("any\n")
        self.page.click("Continue")

    def sign_in(self, login: str, path: str = "/jobs") -> None:
        self.page.open("/web/icon.svg")
        self.page.evaluate("[sessionStorage.clear(), localStorage.clear()]")
        self.page.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.page.open(path)
        self.page.click("Sign in with 127.0.0.1")
        self.convince_provider(login)

    def token(self) -> str:
        self.page.wait_for("header", "Sign out")
        return str(self.page.evaluate("sessionStorage.getItem('drover-token')"))

    def ask(self, token: str, method: str, path: str, body: object = None) -> tuple[int, Any]:
        request = urllib.request.Request(
            f"{self.farm.url}/api/v1/{path}", None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {token}"}, method=method)
        try:
            with urllib.request.urlopen(request) as response:
                return response.status, json.loads(response.read() or "null")
        except urllib.error.HTTPError as refusal:
            return refusal.code, json.load(refusal)["error"]

    def test_groups_give_roles_and_teams_and_the_audit_log_has_the_person(self) -> None:
        self.start()
        self.sign_in("ann:web")
        self.page.wait_for("header", "ann@example.org")
        self.page.wait_for("main", "site")  # She is back where she began.
        self.assertNotIn("payroll", self.page.text("main"))
        token = self.token()
        self.assertEqual(self.ask(token, "POST", "jobs/site/builds")[0], 201)
        self.assertEqual([(entry["who"], entry["deed"]) for entry in self.farm.api("audit")[:2]],
                         [("ann@example.org", "POST /api/v1/jobs/site/builds"),
                          ("ann@example.org", "sign in")])
        self.assertIn(b"ann@example.org, signed in as user:web", self.farm.cli("tokens"))
        self.farm.kill_master()
        self.farm.start_master()
        self.assertEqual(self.ask(token, "GET", "jobs/site")[0], 200)
        self.page.open("/jobs")
        self.page.click("Sign out")
        until(lambda: self.ask(token, "GET", "status")[0] == 401, "the session's end", PATIENCE)

        self.sign_in("bob:staff:leads")  # Each role holds only where its group gives it.
        self.page.wait_for("main", "payroll")
        self.assertEqual(self.page.text("main button"), "Run")
        token = self.token()
        definition = {"format": 1, "name": "payroll", "steps": [{"sh": "true"}]}
        self.assertEqual([self.ask(token, *request)[0] for request in [
            ("GET", "jobs/payroll", None), ("POST", "jobs/payroll/builds", None),
            ("POST", "jobs/payroll/builds", {"job": definition}), ("POST", "queue/pause", None),
            ("POST", "jobs/site/disable", None)]], [200, 403, 409, 403, 204])

        self.sign_in("eve:guests")
        self.page.wait_for("main", "ve@example.org is in no group that has a role here")

    def test_a_terminal_signs_in_and_its_code_is_good_for_nobody_else(self) -> None:
        self.start()
        variables = {**ENVIRONMENT, "XDG_CONFIG_HOME": str(self.farm.folder)}
        login = subprocess.Popen([PROGRAM, "login", self.farm.url, "--browser"], env=variables,
                                 stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert login.stderr
        self.addCleanup(login.kill)
        self.page.driver.get(login.stderr.readline().split()[-1])
        self.convince_provider("cy:ops")
        self.page.wait_for("h1", "Your code")
        code = self.page.text("code.secret")
        ticket = self.ask("", "POST", "sign-in", {})[1]["ticket"]
        self.assertEqual(self.ask("", "POST", "session", {"ticket": ticket, "code": code})[0], 401)
        self.assertIn("signed in as cy@example.org", login.communicate(f" {code}\r\n")[1])
        for words in ["queue", "pause"], ["logout"]:
            subprocess.run([PROGRAM, *words], env=variables, check=True, capture_output=True)
        self.assertNotIn(b"cy@", self.farm.cli("tokens"))

        self.page.open(f"/signed-in?code={code}&state=planted")
        self.page.wait_for("main", "not begun in this tab")
        self.page.open("/signed-in?error=<b>no</b>")
        self.page.wait_for("main", "The provider says: <b>no</b>")

    def test_a_session_expires_and_tokens_need_no_provider(self) -> None:
        self.start("--oidc-session", "3s")
        self.sign_in("ann:staff")
        until(lambda: "sign in" in [entry["deed"] for entry in self.farm.api("audit")], "a session")
        self.page.wait(lambda: self.page.text("h1") == "Sign in", "the session's end")
        self.provider.kill()
        self.page.sign_in(self.farm.token)

    def test_a_wrong_secret_is_named(self) -> None:
        self.start(secret="wrong")
        self.sign_in("ann:staff")
        self.page.wait_for("main", "check --oidc-client and --oidc-secret-file")


if __name__ == "__main__":
    main()
