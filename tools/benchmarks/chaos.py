"""Builds under a storm of faults, then an audit. SEED picks the faults, but not what they hit."""

import collections
import concurrent.futures
import contextlib
import http.client
import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from .farm import Build, Farm, Process
from .measure import heading, require, row, until
from .relay import Relay

T = TypeVar("T")

SECONDS, BUILDS, AGENTS = 30, 300, 4
OUTPUT = b"".join(b"%d\n" % line for line in range(1, 10_001))
SCRIPT = """
echo $BUILD_NUMBER >>"$STARTS"
(setsid sleep 600 >/dev/null 2>&1 &)
for part in $(seq 0 9); do seq $((part * 1000 + 1)) $((part * 1000 + 1000)); sleep 0.1; done
"""


def insist(request: Callable[[], T]) -> T:
    """Repeats a request until a master has answered it."""

    def attempt() -> list[T]:
        with contextlib.suppress(OSError, http.client.HTTPException):
            return [request()]
        return []

    return until(attempt, "an answer", 30)[0]


def living_descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in map(int, listing.read_text().split()):
                if Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
                    yield child
                    yield from living_descendants(child)


class Storm:
    def __init__(self, farm: Farm, seed: int) -> None:
        self._farm, self._random = farm, random.Random(seed)
        self._starts = farm.folder / "starts"
        self._job = farm.add_job(
            "chaos", SCRIPT, env={"STARTS": str(self._starts)}, keep={"builds": 2 * BUILDS}
        )
        self._links = [Relay(farm.cluster, round_trip_ms=10) for _ in range(AGENTS)]
        self._agents = {index: self._start_agent(index) for index in range(AGENTS)}
        until(lambda: len(farm.online()) == AGENTS, "the agents")
        self._accepted: list[Build] = []
        self._cancelled: set[Build] = set()
        self.faults: collections.Counter[str] = collections.Counter()

    def _start_agent(self, index: int) -> Process:
        link = self._links[index].address
        return self._farm.start_agent(f"a{index}", "--executors=8", f"--connect={link}")

    def _submit_all(self) -> None:
        for index in range(BUILDS):
            self._accepted.append(insist(lambda: self._farm.submit(self._job, key=f"key-{index}")))
            time.sleep(0.8 * SECONDS / BUILDS)

    def _kill_master(self, _: int, seconds: float) -> None:
        self._farm.kill_master()
        time.sleep(seconds)
        self._farm.start_master()

    def _kill_agent(self, index: int, seconds: float) -> None:
        require(self._agents[index].poll() is None, f"agent a{index} ended by itself")
        self._agents[index].kill()
        self._agents[index].wait()
        time.sleep(seconds)
        self._agents[index] = self._start_agent(index)

    def _cut_link(self, index: int, _: float) -> None:
        self._links[index].cut()

    def _cancel(self, index: int, _: float) -> None:
        running = self._farm.api("builds?state=running")
        for record in running[index:][:1]:
            build = self._job, record["number"]
            self._cancelled.add(build)
            with contextlib.suppress(ConnectionError):  # It may have finished meanwhile.
                self._farm.api("jobs/%s/builds/%d/cancel" % build, {})

    def rage(self) -> None:
        faults = {
            "master kills": self._kill_master,
            "agent kills": self._kill_agent,
            "cut links": self._cut_link,
            "cancels": self._cancel,
        }
        with concurrent.futures.ThreadPoolExecutor(1) as client:
            submitting = client.submit(self._submit_all)
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                name = self._random.choices(list(faults), weights=[1, 3, 3, 3])[0]
                faults[name](self._random.randrange(AGENTS), self._random.uniform(0, 0.5))
                self.faults[name] += 1
                time.sleep(self._random.uniform(0, 0.5))
            submitting.result()

    def audit(self) -> collections.Counter[str]:
        """Counts the results, once every promise is seen to be kept."""
        farm = self._farm
        until(lambda: not any(map(farm.api("status").get, ("queued", "running"))), "the end", 90)
        records = {(self._job, record["number"]): record for record in farm.builds(self._job)}
        require(sorted(records) == self._accepted, "each submission must make one build")

        starts = collections.Counter(map(int, self._starts.read_text().split()))
        require(max(starts.values()) == 1, f"builds ran twice: {starts.most_common(3)}")
        for build, record in records.items():
            lines = farm.follow(build).read().splitlines(keepends=True)
            require(sum(map(len, lines)) == record["log"]["bytes"], record)
            if record["result"] == "success":
                output = b"".join(line for line in lines if not line.startswith(b"[drover] "))
                require(starts[build[1]] == 1 and output == OUTPUT, record)
            else:
                require(record["result"] == "cancelled" and build in self._cancelled, record)
                output = b"".join(line for line in lines if line[:1].isdigit())
                require(OUTPUT.startswith(output.rstrip()) and record["log"]["complete"], record)

        nodes = {process.pid for process in (farm.master, *self._agents.values())}
        until(lambda: set(living_descendants(os.getpid())) == nodes, "the last processes", 15)
        return collections.Counter(record["result"] for record in records.values())


def run() -> None:
    seed = int(os.environ.get("SEED", "1"))
    with Farm() as farm:
        storm = Storm(farm, seed)
        storm.rage()
        counts = dict(sorted(storm.faults.items())) | dict(storm.audit().most_common())
    heading("seed", *counts)
    row(seed, *counts.values())
