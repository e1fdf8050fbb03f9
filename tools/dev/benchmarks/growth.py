"""Whether ten times as many files take ten times as long."""

import functools
import os
import statistics
import zipfile
from collections.abc import Callable

from .farm import Farm
from .measure import heading, require, row, timed

ROUNDS = 3


def download(farm: Farm, count: int) -> float:
    name = f"files-{os.urandom(4).hex()}"
    job = farm.add_job(name, f"seq {count} | split -l 1 -a 4", artifacts=["x*"])
    farm.finish(farm.submit(job))
    os.sync()
    seconds = timed(lambda: farm.cli("artifacts", job, "--into", farm.folder / name))
    require(len(os.listdir(farm.folder / name)) == count, "files are missing")
    return seconds


def add_jars(farm: Farm, count: int) -> float:
    folder = farm.folder / f"jars-{os.urandom(4).hex()}"
    folder.mkdir()
    for number in range(count):
        with zipfile.ZipFile(folder / f"{number}.jar", "w") as jar:
            jar.writestr("data", os.urandom(1000))
    os.sync()
    step = {"java": {"classpath": [f"{folder}/*"], "main": "A"}}
    return timed(lambda: farm.add_job(folder.name, step))


def compare(title: str, work: Callable[[int], float], few: int) -> None:
    rounds = [(work(few), work(10 * few)) for _ in range(ROUNDS)]
    small, large = (statistics.median(times[side] for times in rounds) for side in (0, 1))
    row(title, f"{few:,}: {small:.3f}", f"{10 * few:,}: {large:.3f}", f"{large / small:.1f}")


def run() -> None:
    heading("work", "files: seconds", "ten times as many", "times as long")
    with Farm() as farm:
        farm.add_agents(["a"])
        compare("`artifacts --into`", functools.partial(download, farm), 2000)
        compare("`jobs add`, with new jars", functools.partial(add_jars, farm), 200)
