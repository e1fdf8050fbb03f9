"""Three kinds of work, with the master's home on a ramdisk and on slow disks."""

import functools
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPResponse

from .disks import disk_named
from .farm import Build, Farm
from .measure import heading, peak_mib, percentile, require, row, timed

# 10 s at 200 kB/s. Each burst ends with the time at which it was printed.
CHATTER = r"""#!/usr/bin/perl
use Time::HiRes qw(time sleep);
$| = 1;
for (1 .. 100) { print(('.' x 99 . "\n") x 200, '@', time, "\n"); sleep 0.1 }
"""


@dataclass(frozen=True)
class Work:
    title: str
    agents: int
    builds: int
    script: str
    stages: int = 0
    least_bytes: int = 1

    def add_to(self, farm: Farm, policy: str) -> str:
        steps = [{"sh": self.script}]
        stages = [{"name": f"s{number}", "steps": steps} for number in range(self.stages)]
        body: dict[str, object] = {"stages": stages} if stages else {"steps": steps}
        return farm.add_job("load", log={"policy": policy}, keep={"builds": self.builds}, **body)


LONG = Work("200 builds of 10 s on 50 agents", 50, 200, CHATTER, least_bytes=2_000_000)
SHORT = Work("160 builds of 0.5 s on 4 agents", 4, 160, "sleep 0.5")
PIPELINES = Work("50 pipelines of six 5 s stages", 50, 50, "seq 20000; sleep 5", 6, 600_000)


@dataclass
class Figures:
    seconds: float
    api_ms: float
    line_ms: float | None
    syncs: float
    master_mib: float


def line_delays(log: HTTPResponse) -> Iterator[float]:
    asked = time.time()
    while block := log.read1(1 << 20):
        arrived = time.time()
        stamps = map(float, re.findall(rb"@([0-9.]+)\n", block))
        yield from (arrived - printed for printed in stamps if printed > asked)


def follow_lines(farm: Farm, builds: list[Build], delays: list[float]) -> None:
    for build in builds:
        delays.extend(line_delays(farm.follow(build)))


def measure(work: Work, farm: Farm, policy: str, count_syncs: Callable[[], int]) -> Figures:
    farm.add_agents([f"a{number}" for number in range(work.agents)])
    job = work.add_to(farm, policy)

    start, syncs_before = time.monotonic(), count_syncs()
    with ThreadPoolExecutor(work.builds) as pool:
        builds = sorted(pool.map(farm.submit, [job] * work.builds))
    delays: list[float] = []
    followers = [
        threading.Thread(target=follow_lines, args=(farm, builds[first::work.agents], delays))
        for first in (5, 25, 45) if work is LONG
    ]
    for follower in followers:
        follower.start()
    waits = []
    for build in builds:
        while farm.show(build)["state"] != "finished":
            waits.append(timed(lambda: farm.show(build)))
            time.sleep(0.02)
    seconds, syncs = time.monotonic() - start, count_syncs() - syncs_before

    for follower in followers:
        follower.join()
    require(all(farm.finish(build)["log"]["bytes"] >= work.least_bytes for build in builds),
            "short logs")
    return Figures(
        seconds,
        percentile(waits, 0.99) * 1000,
        percentile(delays, 0.99) * 1000 if delays else None,
        syncs / work.builds,
        peak_mib(farm.master.pid),
    )


@functools.cache
def run(work: Work, disk_name: str, policy: str) -> Figures:
    with disk_named(disk_name) as disk, disk.farm() as farm:
        figures = measure(work, farm, policy, disk.syncs)
    require(figures.syncs > 0 or disk_name == "ramdisk", "no sync was slowed")
    return figures


def compare(work: Work, *cases: tuple[str, str]) -> None:
    """Each case is a disk and a log policy."""
    heading(work.title, "policy", "seconds", "times the ramdisk's", "API p99, ms",
            "line to follower p99, ms", "syncs a build", "master's peak MiB")
    for disk, policy in ("ramdisk", "batched"), *cases:
        figures = run(work, disk, policy)
        row(
            disk,
            f"`{policy}`",
            f"{figures.seconds:.1f}",
            f"{figures.seconds / run(work, 'ramdisk', 'batched').seconds:.2f}",
            f"{figures.api_ms:.1f}",
            "" if figures.line_ms is None else f"{figures.line_ms:.0f}",
            "" if disk == "ramdisk" else f"{figures.syncs:.1f}",
            f"{figures.master_mib:.0f}",
        )


DISKS = ("slow", "batched"), ("serial", "batched"), ("device", "batched")
PARTS = {
    "long": lambda: compare(LONG, *DISKS),
    "policies": lambda: compare(LONG, ("serial", "staged"), ("serial", "durable")),
    "short": lambda: compare(SHORT, *DISKS),
    "pipelines": lambda: compare(PIPELINES, *DISKS),
}
