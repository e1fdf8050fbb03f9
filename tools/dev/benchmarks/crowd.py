"""Fifty cold JVMs start at once, while one more build prints the time to a follower."""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from urllib.request import Request, urlopen

from .farm import Farm
from .java_runs import JavaFarm
from .java_tools import GROOVY
from .links import Relayed
from .measure import heading, peak_mib, percentile, require, row, until
from .slow_disk import line_delays

CROWD = 50
TICKER = r"""#!/usr/bin/perl
use Time::HiRes qw(time sleep);
$| = 1;
until (-e $ENV{DONE}) { print('@', time, "\n"); sleep 0.1 }
"""


def delays_of(log_url: str, token: str) -> list[float]:
    """For a process of its own, where the relays' threads can't hold it up."""
    os.setsid()
    log = urlopen(Request(log_url, headers={"Authorization": f"Bearer {token}"}))
    return list(line_delays(log))


@contextlib.contextmanager
def bystander(farm: Farm) -> Iterator[list[float]]:
    """Yields a list that has each line's delay once the block has ended.

    The build is on the master's disk, and no relay stands in its way.
    """
    (farm.folder / "near").symlink_to(farm.home.parent / "near")
    (farm.home.parent / "near").mkdir()
    farm.add_agents(["near"])
    done = farm.folder / "done"
    ticker = farm.submit(farm.add_job("ticker", TICKER, env={"DONE": str(done)}), "near")
    log_url = f"{farm.url}/api/v1/jobs/ticker/builds/1/log?follow=1"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as follower:
        following = follower.submit(delays_of, log_url, farm.token)
        until(lambda: bool(farm.show(ticker)["log"]["bytes"] > 500), "the first lines")
        delays: list[float] = []
        try:
            yield delays
        finally:
            done.touch()
        delays += following.result()


def lateness(delays: Sequence[float]) -> str:
    figures = percentile(delays, 0.5), percentile(delays, 0.99), max(delays)
    return ", ".join(f"{delay * 1000:.0f}" for delay in figures)


def watch_sessions(farm: JavaFarm, agents: Sequence[str]) -> float:
    """Returns the longest silence that the master saw until the agents were idle, in seconds."""
    silence = 0.0
    while any(one["busy"] for one in farm.api("agents") if one["name"] in agents):
        # A starved master answers late.
        for session in (state for state in farm.states("session") if state):
            require(session["online"] and session["reconnections"] == 0, session)
            silence = max(silence, session["last_heartbeat_ms_ago"] / 1000)
        time.sleep(0.5)
    return silence


def crowd_on(title: str, near_cores: set[int], far_cores: set[int]) -> None:
    """Threads and processes inherit the cores of the thread that starts them."""
    os.sched_setaffinity(0, near_cores)
    with JavaFarm(Relayed(50), home_in="/dev/shm") as farm:
        farm.add_tool(GROOVY)
        with bystander(farm) as delays:
            os.sched_setaffinity(0, far_cores)
            agents = farm.empty_agents(CROWD)
            start = time.monotonic()
            with ThreadPoolExecutor(CROWD) as pool:
                builds = list(pool.map(farm.start, [GROOVY] * CROWD, agents))
            silence = watch_sessions(farm, agents)
            for build in builds:
                farm.outcome(GROOVY, build)
            seconds = time.monotonic() - start
        row(title, f"{seconds:.0f}", f"{peak_mib(farm.master.pid):.0f}", lateness(delays),
            f"{silence:.1f}")


def run() -> None:
    """In the first row, what remains of a delay is the master's own doing."""
    cores = os.sched_getaffinity(0)
    heading(f"{CROWD} empty agents run Groovy", "seconds", "master's peak MiB",
            "line to follower: median, 99th percentile and longest, ms",
            "longest silence of an agent, s")
    crowd_on("the master and the bystander have a core", {min(cores)}, cores - {min(cores)})
    crowd_on("all share all cores", cores, cores)
