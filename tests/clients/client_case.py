"""What the tests of Jenkins's clients share: curl, and python-jenkins to set the scene."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any

import jenkins  # type: ignore[import]
from benchmarks.measure import until
from farm_case import FarmCase

PATIENCE = 60


@dataclass
class Answer:
    status: int
    headers: dict[str, list[str]]
    body: bytes


class ClientCase(FarmCase):
    server: Any

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.server = jenkins.Jenkins(cls.farm.url, "admin", cls.farm.token, timeout=PATIENCE)
        cls.addClassCleanup(cls.server._session.close)

    def curl(self, path: str, *options: str, token: str = "") -> Answer:
        report = ["--write-out", "%{stderr}%{http_code} %{header_json}"]
        command = ["curl", "-sg", "-u", f"me:{token or self.farm.token}", *report, *options]
        done = subprocess.run([*command, self.farm.url + path], capture_output=True, check=True)
        status, headers = done.stderr.split(b" ", 1)
        return Answer(int(status), json.loads(headers), done.stdout)

    def get(self, path: str) -> Any:
        answer = self.curl(path)
        self.assertEqual(answer.status, 200, answer.body)
        return json.loads(answer.body)

    def add_pipeline(self, name: str, *stages: object) -> str:
        file = self.farm.folder / f"{name}.json"
        file.write_text(json.dumps({"stages": stages}))
        self.farm.cli("jobs", "add", file)
        return name

    def start(self, job: str, **parameters: str) -> int:
        item = self.server.build_job(job, parameters)
        until(lambda: "executable" in self.server.get_queue_item(item), job, PATIENCE)
        return int(self.server.get_queue_item(item)["executable"]["number"])

    def finish(self, job: str, number: int) -> Any:
        until(lambda: not self.server.get_build_info(job, number)["building"], job, PATIENCE)
        return self.server.get_build_info(job, number)
