"""50 agents and a pool run mixed jobs under faults for MINUTES, 30 by default. SEED picks jobs and
faults."""

import os
import random
import re
import time
from collections.abc import Iterator, Mapping

from .audit import Audit
from .disks import chosen_disk
from .farm import PROGRAM, Farm
from .footprint import Holdings, least_held, require_flat
from .measure import tabulate, until_none
from .shared_farm import SharedFarm
from .soak_jobs import MIB, WEIGHTS, mixed_jobs
from .storm import AGENT_KILLS, CANCELS, CUT_LINKS, MASTER_KILLS, SILENT_LINKS, Storm
from .takeovers import TakeoverStorm

AGENTS = [f"a{index}" for index in range(50)]
SPARED = AGENTS[:5]
EXECUTORS, BUILDS_A_SECOND, KEEP = 2, 6, 30
POLICIES = "durable", "batched", "staged"
POOL, POOLS_SHARE = "pool", 0.03
ACTORS_OF_A_BUILD = "build", "runner", "-writer", "-shipper"  # How their kinds end.


class Soak:
    def __init__(self, farm: Farm, seed: int, storm: type[Storm]) -> None:
        self._farm, self._random = farm, random.Random(seed)
        options = f"--executors={EXECUTORS}", "--spool-limit=4MiB"  # A flood fills it.
        self.storm = storm(farm, seed, AGENTS, *options, outage=3, spared=SPARED)
        self.audit = Audit(farm, self.storm.cancelled)
        self._weights: dict[str, float] = {}
        for kind, job in mixed_jobs(farm, seed).items():
            for policy in POLICIES:
                name = f"{kind}-{policy}"
                self.audit.add_job(name, job, log={"policy": policy}, keep={"builds": KEEP})
                self._weights[name] = WEIGHTS[kind]
        home = f"{farm.folder}/$DROVER_AGENT_NAME"
        farm.cli("pools", "add", POOL, f"--labels={POOL}", "--max=4", "--idle=2s",
                 "--start", f"{PROGRAM} agent --home {home} & echo $! >{home}.pid",
                 "--stop", f"kill $(cat {home}.pid); rm -rf {home} {home}.pid")

    def warm_up(self) -> None:
        """What an agent sets up for its first build of a kind is no leak."""
        for job in self._weights:
            if job.endswith("batched"):
                for agent in SPARED:
                    self.audit.submit(job, agent)
        self.audit.settle()

    def work(self, seconds: float, faults: Mapping[str, float]) -> None:
        end = time.monotonic() + seconds
        with self.storm.raging(faults):
            while (now := time.monotonic()) < end:
                for _ in range(BUILDS_A_SECOND):
                    self._submit()
                self.audit.check_finished()
                time.sleep(max(0, now + 1 - time.monotonic()))

    def rest(self) -> Mapping[str, Holdings]:
        """What a busy farm holds depends on the machine's load. At rest it can be compared."""
        self.audit.settle()
        until_none(self._leftovers, "leftovers")
        spared = {name: self.storm.agents[name] for name in SPARED}
        return least_held({"master": self._farm.master, **spared})

    def _submit(self) -> None:
        job = self._random.choices(list(self._weights), list(self._weights.values()))[0]
        # Left to itself, the scheduler would keep to the agents that have run the job.
        agent = self._random.choice(self._random.choice([SPARED, AGENTS, AGENTS, [""]]))
        agent = POOL if self._random.random() < POOLS_SHARE else agent
        audience = self._random.random()
        # With so few under way, retention can't take a build before it is checked.
        if sum(name == job for name, _ in self.audit.unchecked) < KEEP // 2:
            build = self.audit.submit(job, agent)
            if audience < 0.2:
                self.audit.follow(build)
            elif audience < 0.3:
                self.audit.glance(build)

    def _leftovers(self) -> Iterator[object]:
        """What a farm at rest should not have."""
        farm = self._farm
        yield from self.storm.strays()
        yield from (f"{name} is offline" for name in set(AGENTS) - farm.online())
        yield from (a["id"] for a in farm.api("actors") if a["kind"].endswith(ACTORS_OF_A_BUILD))
        yield from (pool for pool in farm.api("pools") if pool["machines"])
        yield from farm.staging.rglob("*#*")

        suffixes = ["", *(f"-{index + 1}" for index in range(1, EXECUTORS))]
        workspaces = {job + suffix for job in self._weights for suffix in suffixes}
        workspaces |= {"-more", "-tmp", "-home"}
        for home in (farm.folder / name for name in AGENTS):
            yield from home.glob("builds/[0-9]*")
            yield from (path for path in home.glob("workspaces/*") if path.name not in workspaces)
            yield from (path for path in home.glob("workspaces/-more/*")
                        if path.name not in workspaces)
            yield from home.glob("workspaces/**/-tmp/*")

        for job in self._weights:
            kept = {str(record["number"]) for record in farm.builds(job)}
            # The last success may be kept besides.
            if len(kept) - min(KEEP, self.audit.submitted[job]) not in (0, 1):
                yield f"{job} keeps {len(kept)} builds"
            yield from (f"{job}/{name}" for name in farm.stored_names(job)
                        if re.split("[-.]", name)[0] not in kept)


def run(farm: Farm, storm: type[Storm], usual: Mapping[str, float]) -> None:
    minutes, seed = float(os.environ.get("MINUTES", "30")), int(os.environ.get("SEED", "1"))
    fifth, with_kills = 60 * minutes / 5, dict(usual) | {MASTER_KILLS: 2.0}
    soak = Soak(farm, seed, storm)
    soak.warm_up()
    soak.work(fifth, with_kills)
    # Only a process that lives long can show a leak, so the master is spared in the middle.
    soak.work(fifth, usual)
    early = soak.rest()
    soak.work(2 * fifth, usual)
    late = soak.rest()
    soak.work(fifth, with_kills)
    soak.rest()
    audit, faults = soak.audit, sorted(soak.storm.faults.items())
    tabulate(("minutes", f"{minutes:g}"), ("seed", seed), *faults)
    print()
    checked = ("followed", audit.followed), ("MiB checked", audit.bytes // MIB)
    tabulate(("builds", audit.results.total()), *audit.results.most_common(), *checked)
    print()
    require_flat(early, late)


def in_a_home() -> None:
    with chosen_disk() as disk, disk.farm(agents_in="/var/tmp") as farm:
        run(farm, Storm, {AGENT_KILLS: 3, CUT_LINKS: 3, SILENT_LINKS: 2, CANCELS: 3})


def with_a_standby() -> None:
    with SharedFarm(has_relays=True) as farm:
        run(farm, TakeoverStorm, {AGENT_KILLS: 3, CUT_LINKS: 0.5, CANCELS: 3})


PARTS = {"home": in_a_home, "standby": with_a_standby}
