"""What the tests of repositories share: a real repository for each, and servers on loopback."""

import http.server
import json
import os
import subprocess
import urllib.error
import urllib.request
from collections.abc import Callable
from typing import Any

from pipeline_case import Keys, PipelineCase, key, numbers, wait
from stand_in import start_stand_in

AUTHOR = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER")
          for what, value in (("NAME", "Ada"), ("EMAIL", "ada@example.org"))}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
Reply = tuple[int, dict[str, str], object]


class Request(http.server.BaseHTTPRequestHandler):
    body: bytes

    def answer(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, value = getattr(self.server, "reply")(self)
        text = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, header in {**headers, "Content-Length": str(len(text))}.items():
            self.send_header(name, header)
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = answer

    def log_message(self, *_: object) -> None:
        pass


class RepositoryCase(PipelineCase):
    def setUp(self) -> None:
        super().setUp()
        self.repository = self.folder / "shop"
        self.repository.mkdir()
        self.first = self.git("git init -qb main; save first")

    def git(self, script: str) -> str:
        """Runs a script in which `save SUBJECT` commits everything. Returns HEAD."""
        start = 'save() { git add -A; git commit -q --allow-empty -m "$1"; }\n'
        return subprocess.check_output(
            ["sh", "-ec", start + script + "\ngit rev-parse HEAD"], cwd=self.repository,
            env=os.environ | AUTHOR, text=True).split()[-1]

    def watched(self, *all_stages: Keys, source: Keys = {}, **keys: object) -> str:
        """It polls so seldom that only `hook` makes it look again. Its first look is over."""
        if not all_stages and "file" not in source:
            keys.setdefault("steps", [{"sh": "true"}])
        job = self.job(*all_stages, source={"url": str(self.repository), "poll": "1h"} | source,
                       **keys)
        self.addCleanup(self.drover, "jobs", "disable", job, status=None)
        wait(lambda: any(map(self.watch(job).get, ["seen_at", "trouble"])), "the first look")
        return job

    def watch(self, job: str) -> Keys:
        return dict(self.farm.api(f"jobs/{job}")["repository"])

    def post(self, job: str, headers: dict[str, str], body: bytes = b"{}") -> int:
        request = urllib.request.Request(f"{self.farm.url}/hooks/{job}", body, headers)
        try:
            return int(DIRECT.open(request).status)
        except urllib.error.HTTPError as refusal:
            return refusal.code

    def hook(self, job: str) -> str:
        """Returns what came of it."""
        self.assertEqual(self.post(job, {"Authorization": f"Bearer {self.farm.token}"}), 202)
        wait(lambda: bool(self.watch(job)["webhook"]["outcome"] != "looking"), "the look")
        return str(self.watch(job)["webhook"]["outcome"])

    def builds(self, job: str, ref: str = "") -> list[Keys]:
        """Oldest first."""
        return list(reversed(self.json("builds", job, *(["--ref", ref] if ref else []))))

    def queued(self, job: str, commit: str, name: str = "") -> Keys:
        def find() -> Keys | None:
            return next((build for build in self.farm.builds(job)
                         if build["source"]["commit"] == commit
                         and name in ("", build["source"]["name"])), None)
        return wait(find, f"a build of {name} {commit}")

    def built(self, job: str, commit: str, name: str = "") -> Keys:
        return self.end(key(self.queued(job, commit, name)))

    def pushed(self, job: str, script: str, name: str = "") -> Keys:
        commit = self.git(script)
        self.hook(job)
        return self.built(job, commit, name)

    def output(self, record: Keys) -> list[str]:
        """The lines that its steps began with an equals sign."""
        return [line[1:] for line in self.log(key(record)).splitlines() if line.startswith("=")]

    def findings(self, kind: str) -> str:
        return "\n".join(each["problem"] for each in self.json("doctor") if each["kind"] == kind)

    def new_secret(self, value: str) -> str:
        name = f"SECRET_{next(numbers)}"
        self.secret(name, value)
        return name

    def serve(self, reply: Callable[[Request], Reply]) -> str:
        return start_stand_in(self, Request, reply=reply)


def subjects(record: Any) -> list[str]:
    return [change["subject"] for change in record["changes"]]
