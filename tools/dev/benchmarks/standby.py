"""A farm in PostgreSQL and a bucket: takeovers, and what the two services cost."""

import collections
import os
import random
import re
import time
from collections.abc import Callable
from urllib.request import ProxyHandler, Request, build_opener

from . import slow_disk
from .audit import Audit, Job
from .audited_pipeline import pipeline
from .chaos import OUTPUT, SCRIPT
from .farm import Farm
from .measure import heading, row, tabulate, until
from .scale import RATE_COLUMNS, measure_rate
from .shared_farm import SharedFarm
from .swarm import add_swarms
from .takeovers import FAULTS, recover, take_over


def count_online(farm: Farm) -> int:
    time.sleep(0.1)  # To ask more often would slow the master.
    return len(farm.online())


def takeovers() -> None:
    count = int(os.environ.get("AGENTS", "500"))
    heading("fault", "serves after, s", f"all {count:,} agents back after, s")
    with SharedFarm(agents_in="/dev/shm") as farm:
        add_swarms(farm, count)
        job = farm.add_job("after", "true")
        for name in ["kill -9", "freeze", "handover"] * 2:
            time.sleep(3)
            former = farm.leader()
            start = time.monotonic()
            FAULTS[name](farm, former)
            farm.leader(other_than=former)
            serving = time.monotonic() - start
            until(lambda: count_online(farm) == count, "the agents")
            row(name, f"{serving:.1f}", f"{time.monotonic() - start:.1f}")
            farm.finish(farm.submit(job))
            recover(farm, former)


def throughput() -> None:
    heading(*RATE_COLUMNS)
    farms: list[tuple[str, Callable[[], Farm], int]] = [
        ("the home", Farm, 4), ("both services", SharedFarm, 4),
        ("the home", Farm, 32), ("both services", SharedFarm, 32),
        ("both 20 ms away", lambda: SharedFarm(round_trip_ms=20), 32)]
    for title, make, executors in farms:
        with make() as farm:
            farm.add_agents(["a", "b", "c", "d"], f"--executors={executors}")
            measure_rate(farm, f"{title}, {4 * executors} executors")


def far() -> None:
    work = slow_disk.LONG
    ramdisk = slow_disk.run(work, "ramdisk", "batched").seconds
    heading(work.title, "seconds", "times the ramdisk's", "uploads a build", "master's peak MiB")
    with SharedFarm(round_trip_ms=20, agents_in="/dev/shm") as farm:
        figures = slow_disk.measure(work, farm, "batched", lambda: uploads(farm))
    row("both 20 ms away", f"{figures.seconds:.1f}", f"{figures.seconds / ramdisk:.2f}",
        f"{figures.syncs:.1f}", f"{figures.master_mib:.0f}")


def uploads(farm: Farm) -> int:
    request = Request(farm.url + "/metrics", headers={"Authorization": f"Bearer {farm.token}"})
    page = build_opener(ProxyHandler({})).open(request).read().decode()
    return int(re.findall(r'bucket_requests_total{kind="PUT"} (\d+)', page)[0])


def chaos() -> None:
    """Each fault strikes twice, in an order that SEED picks."""
    seed = int(os.environ.get("SEED", "1"))
    names = random.Random(seed).sample(list(FAULTS) * 2, 2 * len(FAULTS))
    with SharedFarm(has_relays=True) as farm:
        assert farm.masters[0].from_agents
        farm.add_agents(["a0", "a1", "a2", "a3"], "--executors=8",
                        f"--connect={farm.masters[0].from_agents.address}")
        audit = Audit(farm, ())
        audit.add_job("chaos", Job([SCRIPT], lambda _: OUTPUT, keys={"log": {"policy": "durable"}}),
                      keep={"builds": 10_000})
        audit.add_job("pipeline", pipeline(farm.folder), keep={"builds": 10_000})
        for name in names:
            for index in range(40):
                build = audit.submit("chaos" if index % 4 else "pipeline")
                time.sleep(0.05)
            audit.follow(build)
            take_over(farm, FAULTS[name])
        audit.settle()
    tabulate(("seed", seed), *sorted(collections.Counter(names).items()),
             *audit.results.most_common())


PARTS = {"takeovers": takeovers, "throughput": throughput, "far": far, "chaos": chaos}
