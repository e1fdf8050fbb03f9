"""The master below a path of a real nginx, as commands, scripts and a browser see it."""

import json
import os
import socket
import subprocess
import threading
import unittest
import urllib.error
import urllib.request
from typing import Any

from benchmarks.farm import ENVIRONMENT, PROGRAM, Farm
from benchmarks.measure import until
from browser import Browser
from farm_case import main

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log access.log;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  server {{
    listen 127.0.0.1:{port};
    location /ci/ {{ proxy_pass {master}/; proxy_http_version 1.1; proxy_buffering off; }}
  }}
}}
"""


def pass_on(source: socket.socket, target: socket.socket, limit: int) -> None:
    while limit > 0 and (block := source.recv(min(limit, 65536))):
        target.sendall(block)
        limit -= len(block)


class ProxyTest(unittest.TestCase):
    farm: Farm
    origin: str
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        with socket.create_server(("127.0.0.1", 0)) as one:
            with socket.create_server(("127.0.0.1", 0)) as other:
                port, direct = one.getsockname()[1], "%s:%d" % other.getsockname()
        cls.origin = f"http://127.0.0.1:{port}"
        cls.url = f"{cls.origin}/ci"
        cls.farm = Farm("--url", cls.url, "--local-agents", "1")
        cls.farm.http = direct
        cls.enterClassContext(cls.farm).http = direct
        folder = cls.farm.folder
        (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, master=cls.farm.url))
        cls.farm.launch("nginx", ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"], {})
        until((folder / "nginx.pid").exists, "nginx")
        cls.farm.add_job("made", "head -c 5000000 /dev/urandom >out; echo done", artifacts=["out"])
        for _ in range(3):
            cls.farm.cli("run", "made")

    def request(self, path: str, body: bytes | None = None, token: str = "") -> Any:
        headers = {"Authorization": f"Bearer {token or self.farm.token}"}
        return urllib.request.urlopen(urllib.request.Request(self.origin + path, body, headers))

    def command(self, *words: object, url: str = "") -> subprocess.CompletedProcess[str]:
        variables = {"DROVER_URL": url or self.url, "DROVER_TOKEN": self.farm.token}
        return subprocess.run(
            [PROGRAM, *map(str, words)], env=ENVIRONMENT | variables, capture_output=True, text=True
        )

    def test_links_and_locations_keep_the_path(self) -> None:
        with self.request("/ci/api/v1/builds?job=made&limit=1") as first:
            newest = json.load(first)[0]["id"]
            with self.request(first.headers["Link"][1:].partition(">")[0]) as second:
                self.assertLess(json.load(second)[0]["id"], newest)
        self.farm.add_job("other", "true")
        with self.request("/ci/api/v1/jobs/other/builds", b"{}") as accepted:
            with self.request(accepted.headers["Location"]) as build:
                self.assertEqual(json.load(build)["job"], "other")

    def test_a_request_may_have_the_path_once(self) -> None:
        self.assertEqual(self.request("/ci/ci/healthz").status, 200)
        self.assertRaises(urllib.error.HTTPError, self.request, "/ci/ci/ci/healthz")

    def test_commands_work_and_name_the_proxy_when_it_refuses(self) -> None:
        self.assertIn("done", self.command("logs", "made", 1).stdout)
        tool = self.farm.folder / "large/bin/large"
        tool.parent.mkdir(parents=True)
        tool.write_bytes(os.urandom(3_000_000))
        refused = self.command("tools", "add", "large", tool.parents[1])
        self.assertIn("client_max_body_size", refused.stderr)

    def test_the_page_works_below_the_path_and_while_the_master_restarts(self) -> None:
        page = Browser(self.url, self.farm.folder)
        self.addCleanup(page.driver.quit)
        page.sign_in(self.farm.token, "/job/made/1/")
        page.wait_for("main", "done")
        page.click("out")
        self.assertEqual(len(page.saved("out")), 5_000_000)
        page.click("Agents")
        page.click("local-1")
        page.click("Its actors")
        page.wait_for("main", "uplink")
        self.assertEqual(page.evaluate("location.pathname"), "/ci/actors")
        self.assertEqual(page.text("nav [aria-current=true]"), "Actors")

        gate = self.farm.folder / "gate"
        script = f"echo before; until [ -e {gate} ]; do sleep 0.05; done; echo after"
        self.farm.submit(self.farm.add_job("across", script))
        page.open("/job/across/latest/")
        page.wait_to_see("before")
        self.assertEqual(page.evaluate("location.pathname"), "/ci/job/across/1/")
        self.farm.kill_master()
        page.wait_for("#notices", "doesn't answer")
        self.assertNotIn("nginx", page.text("#notices"))
        self.farm.start_master()
        gate.touch()
        page.wait_to_see("after")
        page.wait(lambda: page.text("#notices") == "", "the notice's end")
        self.assertEqual(page.seen(".row").count("before"), 1)
        self.assertEqual(page.faults(), [])

    def test_failed_sign_ins_are_limited_and_lock_nobody_out(self) -> None:
        statuses: list[int] = []
        while 429 not in statuses and len(statuses) < 200:
            with self.assertRaises(urllib.error.HTTPError) as refusal:
                self.request("/ci/api/v1/status", token="wrong")
            statuses.append(refusal.exception.code)
        self.assertEqual(statuses[:60] + statuses[-1:], [401] * 60 + [429])
        self.assertEqual(refusal.exception.headers["Retry-After"], "60")
        self.assertEqual(self.request("/ci/api/v1/status").status, 200)

    def test_a_download_that_is_cut_goes_on_where_it_was(self) -> None:
        """Each connection of this relay carries 2 MB, so starting again would never end."""
        relay = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        master = ("127.0.0.1", int(self.farm.http.partition(":")[2]))

        def serve() -> None:
            for _ in range(3):
                with relay.accept()[0] as near, socket.create_connection(master) as far:
                    threading.Thread(target=pass_on, args=(near, far, 10**9), daemon=True).start()
                    pass_on(far, near, 2_000_000)
                    near.shutdown(socket.SHUT_RDWR)

        threading.Thread(target=serve, daemon=True).start()
        into = self.farm.folder / "into"
        url = f"http://127.0.0.1:{relay.getsockname()[1]}"
        saved = self.command("artifacts", "made", 1, "--into", into, url=url)
        self.assertEqual(saved.returncode, 0, saved.stderr)
        self.assertEqual([(f.name, f.stat().st_size) for f in into.iterdir()], [("out", 5_000_000)])


if __name__ == "__main__":
    main()
