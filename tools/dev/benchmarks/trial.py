"""A farm under caps on memory and CPU time, and the ways to get a refusal out of it."""

import contextlib
import http.client
import math
import resource
import sqlite3
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from .farm import ENVIRONMENT, PROGRAM, Farm
from .measure import cpu_seconds, require, until

KIB, MIB, GIB = 2**10, 2**20, 2**30

# RLIMIT_DATA needs no privileges. It counts the whole of each thread's stack, used or not.
CLIENT_MEMORY, MASTER_MEMORY = 256 * MIB, 512 * MIB
CPU_SECONDS = 5
PATIENCE = 120
REFUSED = 1, 2, 3, 125  # With 3, the importer has left something out.
CAPPED = ["prlimit", f"--data={CLIENT_MEMORY}", f"--cpu={CPU_SECONDS}", "--core=0"]


class Trial:
    """Each way returns the refusal's words, and fails if there was none."""

    def __init__(self, farm: Farm, folder: Path) -> None:
        self.farm, self.folder = farm, folder
        self.client_mib = 0.0

    def cap_master(self, more_seconds: int) -> None:
        pid = self.farm.master.pid
        seconds = math.ceil(cpu_seconds(pid)) + more_seconds
        resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
        resource.prlimit(pid, resource.RLIMIT_DATA, (MASTER_MEMORY, MASTER_MEMORY))
        resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))

    def file(self, name: str, content: str = "", size: int = 0) -> Path:
        """A hole makes up the size."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w") as file:
            file.write(content)
            file.truncate(max(size, len(content)))
        return path

    @contextlib.contextmanager
    def stopped_store(self) -> Iterator[sqlite3.Connection]:
        self.farm.kill_master()
        with contextlib.closing(sqlite3.connect(self.farm.home / "state.db")) as store, store:
            yield store
        self.farm.start_master()

    def command(self, *arguments: object, given: Path = Path("/dev/null")) -> str:
        # The figure that wait4 has would include this process's memory, from before the exec.
        peak = self.folder / "peak"
        command = ["time", "--format=%M", f"--output={peak}", *CAPPED, PROGRAM, *arguments]
        variables = {"DROVER_HOME": str(self.farm.home), "HOME": str(self.folder)}
        with open(given) as source:
            done = subprocess.run(
                [str(word) for word in command],
                env={**ENVIRONMENT, **variables},
                stdin=source,
                capture_output=True,
                text=True,
                timeout=PATIENCE,
            )
        require(done.returncode in REFUSED, f"status {done.returncode}: {done.stderr[:500]}")
        self.client_mib = max(self.client_mib, int(peak.read_text().split()[-1]) / KIB)
        return done.stderr

    def send(self, line: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, str]:
        """The status and the answer, which need not be a refusal."""
        method, target = line.split()
        all_headers = {"Authorization": f"Bearer {self.farm.token}", **headers}
        with contextlib.closing(http.client.HTTPConnection(self.farm.http, None, PATIENCE)) as link:
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # It has heard enough.
                link.request(method, target, body, all_headers)
            response = link.getresponse()
            return response.status, response.read().decode()

    def request(self, line: str, body: str = "", headers: Mapping[str, str] | None = None) -> str:
        status, words = self.send(line, body.encode(), headers or {})
        require(status >= 400, f"status {status}: {words[:500]}")
        return words

    def build(self, script: str, result: str = "failure", **keys: object) -> str:
        return self.run(self.farm.add_job("build", script, **keys), result)

    def run(self, job: str, result: str = "failure") -> str:
        if not self.farm.online():
            self.farm.start_agent("a", prefix=["prlimit", f"--data={MASTER_MEMORY}", "--core=0"])
        build = self.farm.submit(job)
        until(lambda: bool(self.farm.show(build)["result"]), "the build", PATIENCE)
        record = self.farm.show(build)
        require(record["result"] == result, record)
        return str(record["why"])
