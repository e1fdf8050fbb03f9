"""What long-lived processes hold, and whether that grows."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from .farm import Process
from .measure import heading, require, row

WINDOW_SECONDS = 15  # Idle threads end after five.
# How much more a process may hold in the late window than in the early one.
TOLERANCE = {"KiB": 4096, "descriptors": 4, "threads": 2}

Holdings = Mapping[str, int]


def holdings(pid: int) -> Holdings:
    """Memory is what is resident, without mapped files, which the kernel loads and drops."""
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return {
        "KiB": int(status["RssAnon"]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(status["Threads"]),
    }


def least_held(processes: Mapping[str, Process]) -> dict[str, Holdings]:
    """The lowest figures of a window. A leak lifts them, and passing work doesn't."""
    samples = []
    for _ in range(WINDOW_SECONDS):
        time.sleep(1)
        samples.append({name: holdings(process.pid) for name, process in processes.items()})
    return {
        name: {what: min(sample[name][what] for sample in samples) for what in TOLERANCE}
        for name in processes
    }


def require_flat(early: Mapping[str, Holdings], late: Mapping[str, Holdings]) -> None:
    heading("early, late", *(f"{what}, at most +{most}" for what, most in TOLERANCE.items()))
    for name in early:
        row(name, *(f"{early[name][what]:,} → {late[name][what]:,}" for what in TOLERANCE))
    grown = [
        f"{name}'s {what}"
        for name in early
        for what, most in TOLERANCE.items()
        if late[name][what] - early[name][what] > most
    ]
    require(not grown, f"these grew: {', '.join(grown)}")
