"""A real Gitea, over HTTP and SSH, with its own webhooks."""

import base64
import json
import os
import shutil
import socket
import subprocess
import unittest
import urllib.request
from pathlib import Path
from typing import Any

from benchmarks.farm import ENVIRONMENT, scratch
from benchmarks.measure import until
from farm_case import main, needs_sandbox
from pipeline_case import key, wait
from repository_case import DIRECT, RepositoryCase

GITEA = Path(os.environ["CONDA_TOOLS"]) / "bin/gitea"
PASSWORD = "only-for-tests"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@unittest.skipUnless(GITEA.exists(), "there is no Gitea")
class OnGitea(RepositoryCase):
    url: str
    ssh_port: int

    @classmethod
    def setUpClass(cls) -> None:
        ENVIRONMENT.update(
            GIT_SSH_COMMAND="ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null")
        super().setUpClass()
        home = cls.enterClassContext(scratch())
        port, cls.ssh_port = free_port(), free_port()
        cls.url = f"http://127.0.0.1:{port}"
        (home / "app.ini").write_text(
            f"WORK_PATH = {home}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n"
            f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {cls.url}/\n"
            "OFFLINE_MODE = true\nSTART_SSH_SERVER = true\nBUILTIN_SSH_SERVER_USER = git\n"
            f"SSH_LISTEN_HOST = 127.0.0.1\nSSH_PORT = {cls.ssh_port}\n"
            "[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n"
            "[webhook]\nALLOWED_HOST_LIST = loopback\n[cron]\nENABLED = false\n"
            "[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n")
        gitea = [str(GITEA), "--config", str(home / "app.ini")]
        variables = {"HOME": str(home)}
        users = [["admin", "user", "create", "--username", name, "--password", PASSWORD, "--email",
                  f"{name}@example.org", "--must-change-password=false"]
                 for name in ("ci", "guest")]
        for words in ["migrate"], *users:
            subprocess.run(gitea + words, check=True, capture_output=True,
                           env=os.environ | variables)
        cls.farm.launch("gitea", [*gitea, "web"], variables)
        until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, "Gitea", 120)

    def api(self, path: str, user: str = "ci", method: str | None = None, **body: object) -> Any:
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path}", json.dumps(body).encode() if body else None,
            {"Authorization": f"Basic {login}", "Content-Type": "application/json"}, method=method)
        return json.loads(DIRECT.open(request).read() or "0")

    def add_file(self, repository: str, path: str, text: str, **where: str) -> str:
        content = base64.b64encode(text.encode()).decode()
        made = self.api(f"repos/{repository}/contents/{path}", repository.partition("/")[0], None,
                        content=content, **where)
        return str(made["commit"]["sha"])

    @needs_sandbox
    def test_from_a_push_to_a_status_for_a_branch_and_a_fork(self) -> None:
        def await_status(commit: str, state: str) -> None:
            path = f"repos/ci/shop/commits/{commit}/status"
            wait(lambda: bool(self.api(path)["state"] == state), state)
        self.api("user/repos", name="shop", auto_init=True, default_branch="main", private=True)
        self.api("repos/ci/shop/collaborators/guest", method="PUT", permission="read")
        made = self.api("users/ci/tokens", name="drover", scopes=["write:repository"])
        token, secret = self.new_secret(made["sha1"]), self.new_secret("signed")
        job = self.watched(source={
            "url": f"{self.url}/ci/shop.git", "credentials": token, "file": ".drover.yaml",
            "branches": "main", "pull_requests": True, "merge": True,
            "forge": {"kind": "gitea", "token": token, "webhook_secret": secret}})
        self.api("repos/ci/shop/hooks", type="gitea", active=True, events=["push", "pull_request"],
                 config={"url": f"{self.farm.url}/hooks/{job}", "content_type": "json",
                         "secret": "signed"})
        head = self.add_file("ci/shop", ".drover.yaml", "steps: [sh: test ! -e broken]")
        await_status(head, "success")

        broken = self.add_file("ci/shop", "broken", "x", new_branch="topic")
        self.api("repos/ci/shop/pulls", head="topic", base="main", title="Break it")
        await_status(broken, "failure")

        self.api("repos/ci/shop/forks", "guest", name="shop")
        offered = self.add_file("guest/shop", "gift", "x", branch="main")
        self.api("repos/ci/shop/pulls", "guest", head="guest:main", base="main", title="A gift")
        await_status(offered, "pending")
        held = self.queued(job, offered)
        self.assertEqual((held["source"]["pull_request"], held["asks_for_commit"]), (2, True))
        self.drover("approve", *key(held))
        await_status(offered, "success")

    @unittest.skipUnless(shutil.which("ssh"), "there is no ssh")
    def test_a_private_key_opens_a_repository_over_ssh(self) -> None:
        self.api("user/repos", name="keyed", auto_init=True, default_branch="main", private=True)
        private = self.folder / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", private], check=True)
        self.api("repos/ci/keyed/keys", title="k", read_only=True,
                 key=private.with_suffix(".pub").read_text())
        head = self.add_file("ci/keyed", ".drover.yaml", "steps: [sh: echo =keyed]")
        job = self.watched(source={
            "url": f"ssh://git@127.0.0.1:{self.ssh_port}/ci/keyed.git", "file": ".drover.yaml",
            "credentials": self.new_secret(private.read_text().replace("\n", "\r\n"))})
        self.assertIsNone(self.watch(job)["trouble"])
        self.assertEqual(self.output(self.built(job, head)), ["keyed"])


main()
