"""A master and its agents as real processes on loopback, in a folder that goes with them."""

import contextlib
import ctypes
import glob
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .measure import require, until

PROGRAM = Path(os.environ.get("DROVER", "build/drover")).resolve()
# The tests may themselves run in a build, whose variables their own builds must not inherit.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("DROVER", "GIT_COMMIT", "GIT_BRANCH"))}
SET_CHILD_SUBREAPER = 36

Process = subprocess.Popen[bytes]
Build = tuple[str, int]


class Missing(ConnectionError):
    """The master says that there is no such thing."""


@contextlib.contextmanager
def scratch(parent: str = "/var/tmp") -> Iterator[Path]:
    """/var/tmp is on a real disk even where /tmp is not."""
    folder = Path(tempfile.mkdtemp(prefix="drover-bench-", dir=parent))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def children(pid: int) -> list[int]:
    found: list[int] = []
    for listing in glob.glob(f"/proc/{pid}/task/*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, Path(listing).read_text().split())
    return found


def end_children() -> None:
    """Kills and reaps all that this process has started, with the orphans that it has adopted."""
    while pids := children(os.getpid()):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


class Farm:
    """Closing one ends every child of this process, and so any other farm too."""

    def __init__(
        self,
        *options: str,
        home_in: str = "/var/tmp",
        agents_in: str = "/var/tmp",
        variables: Mapping[str, str] | None = None,
        host: str = "127.0.0.1",
        program: Path = PROGRAM,
    ) -> None:
        self._program = program
        self.options, self.variables = options, dict(variables or {})
        self._stack = contextlib.ExitStack()
        self._connections = threading.local()
        self.folder = self._stack.enter_context(scratch(agents_in))
        self.home = self._stack.enter_context(scratch(home_in)) / "master"
        self.staging = self._stack.enter_context(scratch("/dev/shm"))
        self._stack.callback(end_children)
        self.http, self.cluster = "127.0.0.1:0", f"{host}:0"

    def __enter__(self) -> Self:
        with self._stack:
            ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            self.start_master()
            self.token = (self.home / "admin.token").read_text().strip()
            (self.folder / "join.token").write_bytes(self.cli("tokens", "create", "--role=agent"))
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def url(self) -> str:
        return f"http://{self.http}"

    def launch(
        self, name: str, command: Sequence[object], variables: Mapping[str, str] | None = None
    ) -> Process:
        """Linux shares the cores among sessions, so each process gets one, as a service does."""
        with open(self.folder / f"{name}.out", "ab") as output:
            return subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**ENVIRONMENT, **(variables or {})},
                start_new_session=True,
            )

    def start_master(self) -> None:
        """On the ports that it had, if this is a restart."""
        ready = self.home / "endpoints.json"
        ready.unlink(missing_ok=True)
        places = ["--home", self.home, "--staging", self.staging]
        ports = ["--http", self.http, "--cluster", self.cluster]
        command = [self._program, "master", *places, *ports, *self.options]
        self.master = self.launch("master", command, self.variables)
        until(lambda: ready.exists() or self.master.poll() is not None, "the master")
        require(ready.exists(), (self.folder / "master.out").read_text())
        endpoints = json.loads(ready.read_text())
        self.http, self.cluster = endpoints["url"].removeprefix("http://"), endpoints["cluster"]

    def kill_master(self) -> None:
        self.master.kill()
        self.master.wait()

    def start_agent(self, name: str, *options: str, prefix: Sequence[str] = ()) -> Process:
        joining = ["--master", self.url, "--token-file", self.folder / "join.token"]
        own = ["--home", self.folder / name, "--name", name]
        return self.launch(name, [*prefix, self._program, "agent", *joining, *own, *options])

    def add_agents(self, names: Sequence[str], *options: str) -> list[Process]:
        agents = [self.start_agent(name, *options) for name in names]
        until(lambda: self.online() >= set(names), "the agents")
        return agents

    def online(self) -> set[str]:
        return {agent["name"] for agent in self.api("agents") if agent["state"] == "online"}

    def attempt(self, *arguments: object, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [self._program, *map(str, arguments)],
            env={**ENVIRONMENT, "DROVER_HOME": str(self.home)},
            input=given,
            capture_output=True,
        )

    def cli(self, *arguments: object, given: bytes = b"") -> bytes:
        done = self.attempt(*arguments, given=given)
        require(done.returncode == 0, (arguments, done.stdout[-1000:], done.stderr))
        return done.stdout

    def _request(
        self, connection: http.client.HTTPConnection, path: str, body: object, key: str = ""
    ) -> http.client.HTTPResponse:
        headers = {"Authorization": f"Bearer {self.token}"}
        if key:
            headers["Idempotency-Key"] = key
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        connection.request(method, f"/api/v1/{path}", text, headers)
        response = connection.getresponse()
        if response.status >= 300:
            refusal = Missing if response.status == 404 else ConnectionError
            raise refusal(f"{path}: {response.read()!r}")
        return response

    def api(self, path: str, body: object = None, key: str = "") -> Any:
        """Each thread keeps its connection for as long as the master does."""
        try:
            return json.loads(self._request(self._connections.own, path, body, key).read() or "0")
        except (AttributeError, OSError, http.client.HTTPException):
            self._connections.own = http.client.HTTPConnection(self.http, timeout=300)
            return json.loads(self._request(self._connections.own, path, body, key).read() or "0")

    def get(self, path: str) -> http.client.HTTPResponse:
        return self._request(http.client.HTTPConnection(self.http), path, None)

    def follow(self, build: Build, start: int = 0) -> http.client.HTTPResponse:
        return self.get("jobs/%s/builds/%d/log?follow=1&from=%d" % (*build, start))

    def add_job(self, name: str, *steps: object, **keys: object) -> str:
        """A step that is text is a script."""
        file = self.folder / f"{name}.json"
        written = [{"sh": step} if isinstance(step, str) else step for step in steps]
        file.write_text(json.dumps({"steps": written, **keys} if written else keys))
        self.cli("jobs", "add", file)
        return name

    def submit(self, job: str, labels: str = "", key: str = "") -> Build:
        body = {"labels": labels} if labels else {}
        return job, self.api(f"jobs/{job}/builds", body, key)["number"]

    def show(self, build: Build) -> Any:
        return self.api("jobs/%s/builds/%d" % build)

    def builds(self, job: str) -> Iterator[Any]:
        before = ""
        while page := self.api(f"jobs/{job}/builds?limit=1000{before}"):
            yield from page
            before = f"&before={page[-1]['id']}"

    def stored_names(self, job: str) -> set[str]:
        """Of the files that the farm keeps for the job's builds."""
        return {file.name for file in self.home.glob(f"builds/{job}/*")}

    def finish(self, build: Build) -> Any:
        """Waits for the build, which must succeed with its whole log synced."""
        until(lambda: bool(self.show(build)["state"] == "finished"), f"build {build}", 1800)
        record = self.show(build)
        log = record["log"]
        require(record["result"] == "success" and log["durable_bytes"] == log["bytes"], record)
        return record
