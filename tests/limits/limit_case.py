"""What the tests of limits share: a farm for each test, stand-ins, and a clock that can jump."""

import contextlib
import http.server
import json
import os
import sqlite3
import subprocess
import unittest
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib import request as web

from benchmarks.farm import Build, Farm, scratch
from benchmarks.scale import copy_build
from benchmarks.trial import Trial
from farm_case import IS_SANITIZED
from pipeline_case import wait
from stand_in import start_stand_in

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)

needs_faketime = unittest.skipIf(
    not FAKETIME or IS_SANITIZED, "there is no libfaketime, or a sanitizer would crash in it")


class Request(http.server.BaseHTTPRequestHandler):
    body: bytes

    def answer(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.suppress(ConnectionError):  # It has heard enough.
            getattr(self.server, "handle")(self)

    do_GET = do_POST = answer

    def reply(self, value: object, status: int = 200, headers: Mapping[str, str] = {}) -> None:
        """Anything but bytes is sent as JSON."""
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response_only(status)
        for name, text in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)


class Clock:
    """Of the processes that get `variables`. A jump wakes none of them. And it makes actors' timers
    late by as much, since libfaketime doesn't shift the deadlines of condition variables."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "clock"
        self.variables = {"LD_PRELOAD": str(FAKETIME), "FAKETIME_NO_CACHE": "1",
                          "FAKETIME_TIMESTAMP_FILE": str(self._file), "NO_FAKE_STAT": "1"}
        self.run_ahead(0)

    def run_ahead(self, seconds: int) -> None:
        draft = self._file.with_suffix(".part")
        draft.write_text(f"+{seconds}")
        draft.replace(self._file)


class LimitCase(unittest.TestCase):
    farm: Farm

    def setUp(self) -> None:
        self.folder = self.enterContext(scratch())

    def start(self, *options: str, variables: Mapping[str, str] = {}) -> Farm:
        """The master's home is on a ramdisk, which makes its commits cheap."""
        self.farm = self.enterContext(Farm(*options, home_in="/dev/shm", variables=variables))
        return self.farm

    def stand_in(self, program: str, script: str) -> dict[str, str]:
        """Returns the variables with which a process finds it."""
        (self.folder / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / program).chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def serve(self, handle: Callable[[Request], object]) -> str:
        return start_stand_in(self, Request, handle=handle)

    def stopped_store(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        return Trial(self.farm, self.folder).stopped_store()

    def repeat_build(self, job: str, total: int) -> None:
        """The job must have one."""
        with self.stopped_store():
            copy_build(self.farm.home / "state.db", job, total)

    def end(self, build: Build) -> Any:
        wait(lambda: bool(self.farm.show(build)["state"] == "finished"), "the build's end")
        return self.farm.show(build)

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        """For what lies outside /api/v1."""
        asked = web.Request(self.farm.url + path, body,
                            {"Authorization": f"Bearer {self.farm.token}"})
        return bytes(web.build_opener(web.ProxyHandler({})).open(asked).read())

    def said(self, *arguments: object) -> str:
        """What a command that must fail says."""
        done = self.farm.attempt(*arguments)
        self.assertNotEqual(done.returncode, 0, done.stdout[:500])
        return done.stderr.decode()

    def actor(self, kind: str) -> Any:
        """The master's only one of its kind, if it has started."""
        actors = self.farm.api("actors?node=master")
        return next((actor for actor in actors if actor["kind"] == kind), None)

    def findings(self) -> str:
        return "\n".join(finding["problem"] for finding in self.farm.api("doctor"))

    def await_words(self, words: str, read: Callable[[], object]) -> None:
        with contextlib.suppress(TimeoutError):
            wait(lambda: words in str(read()), words)
        self.assertIn(words, str(read()))

    def master_output(self) -> str:
        return (self.farm.folder / "master.out").read_text()

    def git(self, script: str) -> str:
        """Runs it in the repository `shop`, whose branch `main` begins with one commit."""
        start = """export GIT_AUTHOR_NAME=Ada GIT_AUTHOR_EMAIL=ada@example.org
            export GIT_COMMITTER_NAME=Ada GIT_COMMITTER_EMAIL=ada@example.org
            save() { git add -A; git commit -q --allow-empty -m "$1"; }
            [ -e shop ] || { git init -qb main shop; (cd shop; save first); }
            cd shop\n"""
        return subprocess.check_output(["sh", "-ec", start + script], cwd=self.folder, text=True)
