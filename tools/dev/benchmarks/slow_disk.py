"""Fifty agents and 200 chatty builds, with the master's home on a ramdisk and on slow disks."""

import functools
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPResponse

from .farm import PROGRAM, Build, Farm, scratch
from .measure import heading, peak_mib, percentile, require, row, timed

AGENTS, BUILDS = 50, 200

# 10 s at 200 kB/s. Each burst ends with the time at which it was printed.
CHATTER = r"""#!/usr/bin/perl
use Time::HiRes qw(time sleep);
$| = 1;
for (1 .. 100) { print(('.' x 99 . "\n") x 200, '@', time, "\n"); sleep 0.1 }
"""


@dataclass
class Figures:
    seconds: float
    api_ms: float
    line_ms: float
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


def run(policy: str, disk: str) -> Figures:
    with scratch("/dev/shm") as folder:
        tally = folder / "syncs"
        tally.touch()
        slow = {"LD_PRELOAD": str(PROGRAM.with_name("libslow_sync.so")), "SYNC_TALLY": str(tally)}
        if disk == "serial":
            slow["SYNC_SERIALLY"] = "1"
        # Real agents have a disk each. Here they would all wait for one journal.
        with Farm(
            home_in="/dev/shm" if disk == "ram" else "/var/tmp",
            agents_in="/dev/shm",
            variables={} if disk == "ram" else slow,
        ) as farm:
            farm.add_agents([f"a{number}" for number in range(AGENTS)])
            job = farm.add_job("load", CHATTER, log={"policy": policy})
            start, syncs_before = time.monotonic(), tally.stat().st_size
            with ThreadPoolExecutor(AGENTS) as pool:
                builds = sorted(pool.map(farm.submit, [job] * BUILDS))
            delays: list[float] = []
            followers = [
                threading.Thread(target=follow_lines, args=(farm, builds[first::AGENTS], delays))
                for first in (5, 25, 45)
            ]
            for follower in followers:
                follower.start()
            waits = []
            for build in builds:
                while farm.show(build)["state"] != "finished":
                    waits.append(timed(lambda: farm.show(build)))
                    time.sleep(0.02)
            seconds, syncs = time.monotonic() - start, tally.stat().st_size - syncs_before
            for follower in followers:
                follower.join()
            require(syncs > 0 or disk == "ram", "the shim slowed no sync")
            require(all(farm.finish(build)["log"]["bytes"] > 2e6 for build in builds), "short logs")
            return Figures(
                seconds,
                percentile(waits, 0.99) * 1000,
                percentile(delays, 0.99) * 1000,
                syncs / BUILDS,
                peak_mib(farm.master.pid),
            )


@functools.cache
def on_ramdisk() -> Figures:
    return run("staged", "ram")


def compare(disk: str, policies: list[str]) -> None:
    heading("disk", "policy", "seconds", "times the ramdisk's", "API p99, ms",
            "line to follower p99, ms", "syncs a build", "master's peak MiB")
    for name, policy in [("ramdisk", "staged")] + [(disk, policy) for policy in policies]:
        figures = on_ramdisk() if name == "ramdisk" else run(policy, disk)
        row(
            name,
            f"`{policy}`",
            f"{figures.seconds:.1f}",
            f"{figures.seconds / on_ramdisk().seconds:.2f}",
            f"{figures.api_ms:.1f}",
            f"{figures.line_ms:.0f}",
            "" if name == "ramdisk" else f"{figures.syncs:.1f}",
            f"{figures.master_mib:.0f}",
        )


PARTS = {
    "slow": lambda: compare("slow", ["staged", "batched", "durable"]),
    "serial": lambda: compare("serial", ["staged", "batched"]),
}
