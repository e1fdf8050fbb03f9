"""JVM tools on far agents, against running them locally and against copying their jars first.

BENCH_TOOLS picks some of the tools, as in BENCH_TOOLS=ecj,Ant. Then no plot is drawn.
"""

import collections
import dataclasses
import multiprocessing
import os
import shutil
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from . import crowd
from .java_runs import JavaFarm, Run, copy_and_run, run_locally
from .java_tools import MAVEN, TOOLS, Tool
from .links import Delayed, Link, Relayed
from .measure import heading, require, row
from .plot import plot_ratios

WAYS = LOCAL, COPY, OFF, HINTS, FIRST, KNOWN, WARM = (
    "local java -cp",
    "copy the jars, then run",
    "empty agent, prefetch off",
    "empty agent, hints only",
    "empty agent, new tool",
    "empty agent, known tool",
    "warm agent",
)


class Comparison:
    """Runs of each tool in each way, over one link."""

    def __init__(self, link: Link) -> None:
        names = os.environ.get("BENCH_TOOLS")
        self.tools = [tool for tool in TOOLS if not names or tool.name in names.split(",")]
        require(self.tools, f"BENCH_TOOLS names none of {[tool.name for tool in TOOLS]}")
        self._link = link
        self._runs: dict[tuple[str, str], list[Run]] = collections.defaultdict(list)

    def measure(self, rounds: int, warm: bool = True) -> None:
        """The ways take turns, because a shared machine's speed drifts."""
        for tool in self.tools:
            run_locally(tool)  # Fills the page cache.
            for remaining in reversed(range(rounds)):
                self._add(LOCAL, tool, run_locally(tool))
                self._add(COPY, tool, copy_and_run(tool, self._link))
                with JavaFarm(self._link) as farm:
                    farm.add_tool(tool)
                    pioneer, agent = farm.empty_agents(2)
                    self._add(FIRST, tool, farm.run(tool, pioneer))
                    farm.retire(pioneer)
                    self._add(KNOWN, tool, farm.run(tool, agent))
                    if warm and not remaining:
                        farm.warm_up(tool, agent)
                        for _ in range(rounds):
                            self._add(WARM, tool, farm.run(tool, agent))

    def measure_hints(self) -> None:
        for tool in self.tools:
            with JavaFarm(self._link, "hints") as farm:
                farm.add_tool(tool)
                self._add(HINTS, tool, farm.run(tool, *farm.empty_agents()))

    def measure_off(self, at_once: bool) -> None:
        """Over a far link these runs mostly wait, so they hardly slow each other."""
        with JavaFarm(self._link, "off") as farm:
            for tool in self.tools:
                farm.add_tool(tool)
            agents = farm.empty_agents(len(self.tools))
            with ThreadPoolExecutor(len(agents) if at_once else 1) as pool:
                for tool, run in zip(self.tools, pool.map(farm.run, self.tools, agents)):
                    self._add(OFF, tool, run)

    def _add(self, way: str, tool: Tool, run: Run) -> None:
        self._runs[way, tool.name].append(run)

    def _medians(self, way: str) -> list[Run]:
        of_tools = [sorted(self._runs[way, tool.name]) for tool in self.tools]
        return [runs[len(runs) // 2] for runs in of_tools if runs]

    def ratios(self, way: str, time_of: Callable[[Run], float] = lambda run: run.seconds,
               ) -> list[float]:
        pairs = zip(self._medians(way), self._medians(LOCAL))
        return [time_of(run) / local.seconds for run, local in pairs]

    def report(self, title: str) -> None:
        names = [tool.name for tool in self.tools]
        ways = [way for way in WAYS if self._medians(way)]
        heading(f"{title}: seconds", *names, "times local", "whole build, times local")
        for way in ways:
            whole = self.ratios(way, lambda run: run.build_seconds)
            row(
                way,
                *(f"{run.seconds:.2f}" for run in self._medians(way)),
                f"{geometric_mean(self.ratios(way)):.2f}",
                f"{geometric_mean(whole):.2f}" if all(whole) else "",
            )
        print()
        heading(f"{title}: round trips; MB", *names)
        for way in ways[1:]:
            row(way, *(f"{run.round_trips:,}; {run.megabytes:.1f}" for run in self._medians(way)))
        print()
        if OFF in ways and HINTS in ways:
            pairs = zip(self._medians(OFF), self._medians(HINTS))
            cut = geometric_mean(off.round_trips / max(on.round_trips, 1) for off, on in pairs)
            print(f"Hints alone divide the round trips by {cut:.0f}.\n")


def far() -> None:
    comparison = Comparison(Relayed(50))
    comparison.measure(rounds=3)
    comparison.measure_hints()
    comparison.measure_off(at_once=True)
    comparison.report("50 ms")
    if comparison.tools == TOOLS:
        plot = plot_ratios(
            "JVM tools over 50 ms and 100 Mbit/s, in times a local run",
            "Small dots are Maven, Groovy, Checkstyle, ecj and Ant. "
            "The large one is their geometric mean.",
            {way: comparison.ratios(way) for way in WAYS[1:]},
            baselines=[COPY],
        )
        Path("docs/classes.svg").write_text(plot, "utf-8")


def distance() -> None:
    """Leaves out prefetch off at 200 ms, where Maven alone would take seven minutes."""
    for round_trip_ms in 0, 200:
        comparison = Comparison(Relayed(round_trip_ms))
        comparison.measure(rounds=1)
        comparison.measure_hints()
        if round_trip_ms == 0:
            comparison.measure_off(at_once=False)
        comparison.report(f"{round_trip_ms} ms")


def between_namespaces() -> None:
    comparison = Comparison(Delayed(50))
    comparison.measure(rounds=1, warm=False)
    comparison.report("50 ms, delayed packets")


def namespaces() -> None:
    """In a process of its own, which takes the namespaces with it."""
    process = multiprocessing.Process(target=between_namespaces)
    process.start()
    process.join()
    require(process.exitcode == 0, "the run between namespaces failed")


def with_changed_jar(tool: Tool, old: str, new: Path) -> Tool:
    shutil.copy(old, new)
    with zipfile.ZipFile(new, "a") as archive:
        archive.writestr("changed.txt", "This gives the jar another digest.")
    class_path = [str(new) if jar == old else jar for jar in tool.class_path]
    return dataclasses.replace(tool, class_path=class_path)


def changed() -> None:
    link = Relayed(50)
    with JavaFarm(link) as farm:

        def report(title: str, tool: Tool, agent: str) -> None:
            jars, carried = farm.settle(agent)["whole_jars"], link.bytes_carried()
            run = farm.run(tool, agent)
            jars, carried = farm.settle(agent)["whole_jars"] - jars, link.bytes_carried() - carried
            row(title, f"{run.seconds:.2f}", run.round_trips, jars, f"{carried / 1e6:.2f}")

        (core,) = (jar for jar in MAVEN.class_path if Path(jar).name.startswith("maven-core"))
        patched = with_changed_jar(MAVEN, core, farm.folder / Path(core).name)
        heading("Maven at 50 ms", "seconds", "round trips", "jars fetched", "MB on the link")
        first, second, third = farm.empty_agents(3)
        farm.add_tool(MAVEN)
        report(FIRST, MAVEN, first)
        report(KNOWN, MAVEN, second)
        farm.add_tool(patched)
        report("empty agent, first run with a changed jar", patched, third)
        report("an agent that has the old jars", patched, first)
        print(f"\nThe changed jar is {Path(core).name}, of {os.path.getsize(core) / 1e6:.2f} MB.")


PARTS = {
    "far": far,
    "distance": distance,
    "changed": changed,
    "crowd": crowd.run,
    "namespaces": namespaces,
}
