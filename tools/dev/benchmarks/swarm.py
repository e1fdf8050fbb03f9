"""Thousands of real agents in a few processes, on one master. AGENTS says how many."""

import os
import re
import time

from .farm import PROGRAM, Farm
from .measure import heading, peak_mib, require, row, until
from .scale import RATE_COLUMNS, measure_idle, measure_rate, restart

AGENTS_A_PROCESS = 500
SILENCE = re.compile(rb"no answer|doesn't answer")


def add_swarms(farm: Farm, count: int) -> list[int]:
    """Returns their processes' ids."""
    def join(first: int) -> int:
        more = min(AGENTS_A_PROCESS, count - first)
        process = farm.launch(f"swarm{first}", [
            PROGRAM.with_name("swarm"), farm.url, farm.folder / "join.token", farm.folder,
            first, more])
        output = farm.folder / f"swarm{first}.out"

        def are_online() -> bool:
            require(process.poll() is None, output.read_text()[-1000:])
            time.sleep(0.3)
            return len(farm.online()) == first + more

        until(are_online, "the agents")
        return process.pid

    return list(map(join, range(0, count, AGENTS_A_PROCESS)))


def run() -> None:
    count = int(os.environ.get("AGENTS", "5000"))
    with Farm(agents_in="/dev/shm") as farm:
        swarms = add_swarms(farm, count)
        time.sleep(5)  # The last agents are still settling.
        measure_idle(farm, count, swarms, "in all", sum)
        print()
        heading("command", "seconds", "master's peak MiB")
        for command in "agents", "doctor", "actors":
            start = time.monotonic()
            done = farm.attempt(command)
            seconds = time.monotonic() - start
            require(not SILENCE.search(done.stdout + done.stderr), f"`{command}` lacks an answer")
            row(f"`drover {command}`", f"{seconds:.2f}", f"{peak_mib(farm.master.pid):.0f}")
        print()
        heading(*RATE_COLUMNS)
        measure_rate(farm, f"on {count:,} agents")
        print()
        restart(farm)


PARTS = {"swarm": run}
