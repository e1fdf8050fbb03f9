"""Large and numerous artifacts, while another build on the same agent prints its log."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from .farm import Build, Farm
from .measure import heading, peak_mib, percentile, require, row, timed, until


def delays_of(farm: Farm, build: Build) -> list[tuple[float, float]]:
    """When each line was printed, and how long it took to reach a follower."""
    printed = (float(line) for line in farm.follow(build) if line[:1].isdigit())
    return [(moment, time.time() - moment) for moment in printed]


def spread(delays: list[tuple[float, float]], start: float, end: float) -> str:
    within = [delay * 1000 for moment, delay in delays if start <= moment < end]
    return f"{percentile(within, 0.5):.0f}, {max(within):.0f}"


def peak_until_gone(pid: int) -> float:
    peak = 0.0
    try:
        while True:
            peak = peak_mib(pid)
            time.sleep(0.01)
    except (OSError, IndexError):
        return peak


def carry(title: str, script: str) -> None:
    with Farm() as farm, ThreadPoolExecutor() as pool:
        (agent,) = farm.add_agents(["a"], "--executors", "2")
        made, go, done, saved = (farm.folder / name for name in ("made", "go", "done", "saved"))
        make = f"mkdir out; cd out; {script}; sync -f .; echo $PPID > {made}"
        job = farm.add_job("maker", make, f"until [ -e {go} ]; do sleep 0.01; done",
                           artifacts=["out/**"])
        build = farm.submit(job)
        keeper = int(until(lambda: made.read_text() if made.exists() else None, "the files"))
        tick = f"until [ -e {done} ]; do date +%s.%N; sleep 0.02; done"
        delays = pool.submit(delays_of, farm, farm.submit(farm.add_job("neighbour", tick)))
        try:
            time.sleep(3)
            keeper_mib = pool.submit(peak_until_gone, keeper)
            start = time.time()
            go.touch()
            farm.finish(build)
            end = time.time()
        finally:
            done.touch()
        saving = timed(lambda: farm.cli("artifacts", job, "--into", saved))
        same = subprocess.run(["diff", "-r", saved / "out", farm.folder / "a/workspaces/maker/out"])
        require(same.returncode == 0, "other files were saved")
        row(
            title,
            f"{end - start:.1f}",
            f"{saving:.1f}",
            f"{peak_mib(farm.master.pid):.0f}, {peak_mib(agent.pid):.0f}, "
            f"{keeper_mib.result():.0f}",
            spread(delays.result(), start - 2, start),
            spread(delays.result(), start, end),
        )


def transfer() -> None:
    heading("artifacts", "last step to result, s", "`--into`, s", "peak MiB: master, agent, keeper",
            "neighbour's log delay before, ms: median, worst", "meanwhile")
    carry("one file of 1 GB", "head -c 1000000000 /dev/urandom > large")
    carry("10,000 files of 10 kB", "head -c 100000000 /dev/urandom | split -b 10000 -a 4")


PARTS = {"transfer": transfer}
