"""What a build costs apart from its steps, and what a large farm costs."""

import concurrent.futures
import contextlib
import functools
import os
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from . import chaos, growth
from .farm import PROGRAM, Farm
from .measure import cpu_seconds, heading, peak_mib, percentile, require, row, timed, until

BUILDS, QUEUED, HISTORY = 1500, 10_000, 1_000_000
AGENTS, IDLE_SECONDS = 500, 15
RATE_COLUMNS = "empty builds", "a second", "master CPU, ms a build", "master's peak MiB"


def latency() -> None:
    """OTHER names a second program, such as an earlier release's. The two then take turns."""
    programs = [PROGRAM, *map(Path, filter(None, [os.environ.get("OTHER")]))]
    with contextlib.ExitStack() as stack:
        farms = [stack.enter_context(Farm(program=program)) for program in programs]
        for farm in farms:
            farm.add_agents(["a"])
        commands = {title: functools.partial(farm.cli, "run", "--", "true")
                    for title, farm in zip(("this program", "the other"), farms)}
        commands["`drover --version` alone"] = functools.partial(farms[0].cli, "--version")
        rounds = [[1000 * timed(command) for command in commands.values()] for _ in range(300)]
    heading("`drover run -- true`", "median, ms", "p90, ms", "longest, ms")
    for title, runs in zip(commands, zip(*rounds)):
        figures = statistics.median(runs), percentile(runs, 0.9), max(runs)
        row(title, *(f"{figure:.1f}" for figure in figures))


def sandbox() -> None:
    with Farm() as farm:
        farm.add_agents(["a"])
        kinds = {"none": False, "sandbox": True, "offline": {"network": False}}
        jobs = [farm.add_job(name, "true", sandbox=kind) for name, kind in kinds.items()]
        rounds = [[1000 * timed(functools.partial(farm.cli, "run", job)) for job in jobs]
                  for _ in range(200)]
    heading("`drover run` of an empty job", "median, ms", "p90, ms")
    for job, runs in zip(jobs, zip(*rounds)):
        row(job, f"{statistics.median(runs):.1f}", f"{percentile(runs, 0.9):.1f}")


def submit_many(farm: Farm, job: str, count: int) -> None:
    with concurrent.futures.ThreadPoolExecutor(8) as clients:
        list(clients.map(farm.submit, [job] * count))


def measure_rate(farm: Farm, title: str) -> None:
    """From the first submission until the last build has finished."""
    job = farm.add_job(f"empty-{time.monotonic_ns()}", "true", keep={"builds": BUILDS})
    before = farm.api("status")
    start, cpu = time.monotonic(), cpu_seconds(farm.master.pid)
    submit_many(farm, job, BUILDS)
    until(lambda: bool(farm.api("status") == before), "the builds")
    seconds, cpu = time.monotonic() - start, cpu_seconds(farm.master.pid) - cpu
    # An executor is free just before its build's result is committed.
    until(lambda: all(build["result"] for build in farm.builds(job)), "the results")
    results = [build["result"] for build in farm.builds(job)]
    require(results == ["success"] * BUILDS, set(results))
    peak = peak_mib(farm.master.pid)
    row(title, f"{BUILDS / seconds:.0f}", f"{1000 * cpu / BUILDS:.1f}", f"{peak:.0f}")


def copy_build(state: Path, job: str, total: int) -> None:
    """Repeats the record of the job's only build, without its log, until there are `total`."""
    with contextlib.closing(sqlite3.connect(state)) as store, store:
        names = [column[1] for column in store.execute("PRAGMA table_info(builds)")]
        same = ", ".join(name for name in names if name not in ("id", "number"))
        store.execute(
            f"""WITH RECURSIVE copies(n) AS
                  (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < :total)
                INSERT INTO builds (number, {same}) SELECT n, {same}
                FROM copies, builds WHERE job = :job AND number = 1""",
            {"job": job, "total": total},
        )
        names = [column[1] for column in store.execute("PRAGMA table_info(attempts)")]
        same = ", ".join(f"a.{name}" for name in names[2:])  # All but its id and its build's.
        store.execute(
            f"""INSERT INTO attempts SELECT NULL, copy.id, {same}
                FROM builds first JOIN attempts a ON a.build = first.id JOIN builds copy USING (job)
                WHERE job = :job AND first.number = 1 AND copy.number > 1""",
            {"job": job},
        )
        store.execute(
            """UPDATE jobs SET next_number = :total + 1, stored_bytes = stored_bytes * :total
               WHERE name = :job""",
            {"job": job, "total": total},
        )
        store.execute("UPDATE refs SET finished_builds = ? WHERE job = ?", (total, job))


def throughput() -> None:
    heading(*RATE_COLUMNS)
    names = ["a", "b", "c", "d"]
    with Farm() as farm:
        farm.add_agents(names, "--executors=4")
        measure_rate(farm, "a new farm")

        oldest = farm.submit(farm.add_job("old", "true", keep={"builds": HISTORY}))
        farm.finish(oldest)
        farm.kill_master()
        copy_build(farm.home / "state.db", "old", HISTORY)
        farm.start_master()
        submit_many(farm, farm.add_job("waiting", "true", labels="absent"), QUEUED)
        until(lambda: farm.online() == set(names), "the agents")
        measure_rate(farm, f"{QUEUED:,} queued, {HISTORY:,} in history")
        require(farm.api("status")["queued"] == QUEUED, "the queue has changed")
        for build in oldest, ("old", HISTORY):
            require(farm.show(build)["result"] == "success", "the history has changed")


def measure_idle(farm: Farm, count: int, pids: list[int], whose: str,
                 combine: Callable[[Iterable[float]], float]) -> None:
    """`combine` makes one figure of the peaks of the agents' processes, and `whose` names it."""
    everyone = [farm.master.pid, *pids]
    before = [cpu_seconds(pid) for pid in everyone]
    seconds = timed(lambda: time.sleep(IDLE_SECONDS))
    cores = [(cpu_seconds(pid) - used) / seconds for pid, used in zip(everyone, before)]
    require(len(farm.online()) == count, "idle agents went offline")
    heading(f"{count:,} idle agents", "cores", f"peak MiB {whose}")
    row("the master", f"{cores[0]:.3f}", f"{peak_mib(farm.master.pid):.0f}")
    row("all agents", f"{sum(cores[1:]):.3f}", f"{combine(map(peak_mib, pids)):.0f}")


def agents() -> None:
    """One farm is idle, then busy, then loses its master, because enrolling it takes long."""
    with Farm() as farm:
        processes = []
        for first in range(0, AGENTS, 50):
            processes += farm.add_agents([f"a{index}" for index in range(first, first + 50)])
        time.sleep(2)  # The last agents are still settling.
        measure_idle(farm, AGENTS, [process.pid for process in processes], "of one process", max)
        print()
        actor_tree(farm)
        print()
        heading(*RATE_COLUMNS)
        measure_rate(farm, f"on {AGENTS} agents")
        print()
        restart(farm)


def actor_tree(farm: Farm) -> None:
    """From the command's start to its end. Only a tree in which every node answered counts."""
    trees: list[bytes] = []
    runs = [timed(lambda: trees.append(farm.cli("actors"))) for _ in range(10)]
    for tree in trees:
        require(b"no answer" not in tree, "an actor didn't answer")
        require(tree.count(b"/class-cache") == AGENTS, "the tree lacks agents")
    heading("`drover actors`, 10 in a row", "actors", "median, s", "longest, s")
    actors = len(trees[-1].splitlines()) - 1
    row(f"{AGENTS} agents", f"{actors:,}", f"{statistics.median(runs):.2f}", f"{max(runs):.2f}")


def restart(farm: Farm) -> None:
    count = len(farm.online())
    heading(
        "master killed, and down for",
        "serves after, s",
        f"all {count:,} back after, s",
        "master CPU, s",
        "API median and longest, ms",
        "master's peak MiB",
    )
    for pause in 0, 10:
        farm.kill_master()
        time.sleep(pause)
        start = time.monotonic()
        serving = timed(farm.start_master)
        answers: list[float] = []

        def all_are_back() -> bool:
            asked = time.monotonic()
            online = farm.online()
            answers.append(1000 * (time.monotonic() - asked))
            time.sleep(0.25)
            return len(online) == count

        until(all_are_back, "the agents")
        row(
            f"{pause} s",
            f"{serving:.2f}",
            f"{time.monotonic() - start:.1f}",
            f"{cpu_seconds(farm.master.pid):.1f}",
            f"{statistics.median(answers):.0f}, {max(answers):.0f}",
            f"{peak_mib(farm.master.pid):.0f}",
        )
    farm.finish(farm.submit(farm.add_job("after", "true")))


PARTS = {"latency": latency, "throughput": throughput, "agents": agents, "growth": growth.run,
         "sandbox": sandbox, "chaos": chaos.run}
