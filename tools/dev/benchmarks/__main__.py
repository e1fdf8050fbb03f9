"""Picks a benchmark and its parts from the command line."""

import argparse
import os
import resource
import signal
import sys
from collections.abc import Callable, Mapping

from . import (artifacts, classes, limits, logs, maven, pipelines, repositories, scale, slow_disk,
               soak, spawn, standby, swarm)

BENCHMARKS: Mapping[str, Mapping[str, Callable[[], None]]] = {
    "artifacts": artifacts.PARTS,
    "classes": classes.PARTS,
    "farm": scale.PARTS,
    "limits": limits.PARTS,
    "logs": logs.PARTS,
    "maven": maven.PARTS,
    "pipelines": pipelines.PARTS,
    "repositories": repositories.PARTS,
    "slow-disk": slow_disk.PARTS,
    "soak": soak.PARTS,
    "spawn": spawn.PARTS,
    "standby": standby.PARTS,
    "swarm": swarm.PARTS,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tools/dev/bench",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name}: {' '.join(parts)}" for name, parts in BENCHMARKS.items()),
    )
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("parts", nargs="*", help="all of them by default")
    arguments = parser.parse_args()
    parts = BENCHMARKS[arguments.benchmark]
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"{arguments.benchmark} has no part {unknown.pop()}; try {', '.join(parts)}")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that farms are cleaned up.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(f"{arguments.benchmark}, on {os.cpu_count()} cores")
    for name in arguments.parts or parts:
        print(f"\n### {name}\n", flush=True)
        parts[name]()


main()
