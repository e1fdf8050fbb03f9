"""Plain `mvn` on far agents that have only a JDK, against an installed Maven that is offline."""

import collections
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from .crowd import CROWD, bystander, lateness
from .farm import PROGRAM, Build, scratch
from .java_runs import JavaFarm, Run
from .java_tools import MAVEN
from .links import Relayed
from .measure import heading, peak_mib, require, row, timed, until
from .relay import Relay
from .upstream import DEBIAN, Upstream

ROUND_TRIP_MS = 50
ROUNDS = 3
OFFLINE = ["-o", f"-Dmaven.repo.local={DEBIAN}"]
BUILD = 'cd "$PROJECT" && mvn -B package'
WAYS = LOCAL, PROXY, FIRST, KNOWN, WARM = (
    "installed, offline, with a full repository",
    "installed, with an empty repository and a caching proxy beside the master",
    "bare agent, the farm's first build",
    "bare agent, the job has run elsewhere",
    "warm agent",
)


def run_installed(options: Callable[[Path], list[str]]) -> Run:
    with scratch() as folder:
        command, project = ["mvn", "-B", *options(folder), "package"], MAVEN.new_project(folder)
        return Run(
            timed(lambda: subprocess.run(command, cwd=project, capture_output=True, check=True))
        )


def through_proxy(upstream: Upstream, folder: Path) -> list[str]:
    """A proxy that has everything is an upstream that answers at once."""
    url = f"http://{Relay(upstream.address, ROUND_TRIP_MS).address}/"
    mirror = f"<mirror><id>proxy</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror>"
    (folder / "settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
    return ["-s", str(folder / "settings.xml"), f"-Dmaven.repo.local={folder / 'repository'}"]


class MavenFarm(JavaFarm):
    def __init__(self, home_in: str = "/var/tmp") -> None:
        super().__init__(Relayed(ROUND_TRIP_MS), home_in=home_in)

    def equip(self, upstream: Upstream) -> None:
        self.cli("tools", "add", "maven", "/usr/share/maven")
        self.cli("mirrors", "add", "central", upstream.url)
        self.add_maven_job("bare", BUILD, tools=["maven"], mirrors=["central"])

    def add_maven_job(self, name: str, script: str, **keys: object) -> None:
        self.add_job(name, script, parameters={"PROJECT": ""}, **keys)

    def begin(self, job: str, agent: str) -> Build:
        body = {"labels": agent, "parameters": {"PROJECT": MAVEN.new_project(self.folder)}}
        return job, self.api(f"jobs/{job}/builds", body)["number"]

    def build(self, agent: str) -> Run:
        """From the submission to the end of the log."""
        start = time.monotonic()
        build = self.begin("bare", agent)
        require(MAVEN.proof in self.follow(build).read(), self.show(build))
        seconds, fetched = time.monotonic() - start, self.finish(build)["fetched"]
        return Run(seconds, round_trips=fetched["round_trips"], megabytes=fetched["bytes"] / 1e6)


def far() -> None:
    """Each round has a new farm. An agent is stopped before its archive can disturb the next."""
    upstream = Upstream()
    runs: dict[str, list[Run]] = collections.defaultdict(list)
    for _ in range(ROUNDS):
        with MavenFarm() as farm:
            farm.equip(upstream)
            first, second = farm.empty_agents(2)
            runs[FIRST].append(farm.build(first))
            require(farm.settle(first)["archives"], "Maven got no archive")
            runs[LOCAL].append(run_installed(lambda _: OFFLINE))
            runs[WARM].append(farm.build(first))
            runs[KNOWN].append(farm.build(second))
            farm.retire(second)
            runs[LOCAL].append(run_installed(lambda _: OFFLINE))
    runs[PROXY].append(run_installed(lambda folder: through_proxy(upstream, folder)))
    local = median(run.seconds for run in runs[LOCAL])
    heading("Maven", "seconds", "times local", "round trips", "MB")
    for way in WAYS:
        seconds = median(run.seconds for run in runs[way])
        typical = sorted(runs[way])[len(runs[way]) // 2]
        traffic = ("", "") if way in (LOCAL, PROXY) else (
            typical.round_trips, f"{typical.megabytes:.1f}")
        row(way, f"{seconds:.2f}", f"{seconds / local:.2f}", *traffic)


def pool() -> None:
    """The job has run elsewhere. The start command returns as soon as the agent's process runs."""
    runs: dict[str, list[float]] = collections.defaultdict(list)
    with MavenFarm() as farm:
        farm.equip(Upstream())
        (teacher,) = farm.empty_agents()
        farm.build(teacher)
        farm.retire(teacher)
        far = Relay(farm.http, ROUND_TRIP_MS).address, Relay(farm.cluster, ROUND_TRIP_MS).address
        start = (f"{PROGRAM} agent --home {farm.folder}/$DROVER_AGENT_NAME "
                 "--master http://%s --connect %s &" % far)
        farm.cli("pools", "add", "far", "--labels=pool", "--max=1", "--once", "--start", start,
                 "--stop=true")
        for _ in range(ROUNDS):
            runs[LOCAL].append(run_installed(lambda _: OFFLINE).seconds)
            runs["from an empty pool"].append(farm.build("pool").seconds)
            until(lambda: not farm.api("pools")[0]["machines"], "an empty pool")
    heading("Maven", "seconds", "times local")
    for way, seconds in runs.items():
        row(way, f"{median(seconds):.2f}", f"{median(seconds) / median(runs[LOCAL]):.2f}")


def crowd_of(title: str, script: str, **keys: object) -> None:
    """The master keeps off the crowd's disk, as it would on a machine of its own."""
    with MavenFarm(home_in="/dev/shm") as farm:
        farm.equip(Upstream())
        farm.add_maven_job("crowd", script, **keys)
        teacher, *agents = farm.empty_agents(1 + CROWD)
        farm.finish(farm.begin("crowd", teacher))
        farm.retire(teacher)
        with bystander(farm) as delays:
            start = time.monotonic()
            with ThreadPoolExecutor(CROWD) as pool:
                builds = list(pool.map(farm.begin, ["crowd"] * CROWD, agents))
            for build in builds:
                farm.follow(build).read()
                farm.finish(build)
            seconds = time.monotonic() - start
        row(title, f"{seconds:.0f}", f"{peak_mib(farm.master.pid):.0f}", lateness(delays))


def crowd() -> None:
    """The second row has the same JVMs and no transfers, so it shows what they alone explain."""
    require(shutil.which("mvn"), "there is no mvn")
    heading(f"{CROWD} agents at once", "seconds", "master's peak MiB",
            "line to follower: median, 99th percentile and longest, ms")
    crowd_of("bare", BUILD, tools=["maven"], mirrors=["central"])
    crowd_of("with Maven and its repository installed", f"{BUILD} {' '.join(OFFLINE)}")


PARTS = {"far": far, "pool": pool, "crowd": crowd}
