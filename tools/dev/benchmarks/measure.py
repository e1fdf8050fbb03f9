"""Clocks, process figures and tables."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def until(condition: Callable[[], T | None], what: str, seconds: float = 300) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


def until_none(find: Callable[[], Iterable[object]], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while found := list(find()):
        require(time.monotonic() < deadline, f"{len(found)} {what} remain, such as {found[:10]}")
        time.sleep(1)


def require(condition: object, what: object) -> None:
    """A figure counts only if the work behind it was done right."""
    if not condition:
        raise RuntimeError(f"the benchmark went wrong: {what}")


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def tabulate(*columns: tuple[str, object]) -> None:
    """A table of one row."""
    heading(*(title for title, _ in columns))
    row(*(value for _, value in columns))
