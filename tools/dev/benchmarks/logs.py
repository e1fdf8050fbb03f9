"""One log at full speed: its size, its followers, and a far link."""

import multiprocessing
import subprocess
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from .farm import Build, Farm, scratch
from .measure import cpu_seconds, heading, peak_mib, percentile, require, row, timed
from .relay import Relay

GIGABYTE = 1_000_000_000
LINES = "yes 'a line of a build log that is fifty bytes long...' | head -c {}"
ONE_LINE = "head -c {} /dev/zero"


def stream(title: str, script: str, size: int, runs: int) -> None:
    """Alternates between a build and the same script piped into a synced file."""
    with Farm() as farm:
        (agent,) = farm.add_agents(["a"])
        flood, plain, keeper = script.format(size), farm.folder / "plain", farm.folder / "keeper"
        note = f"grep VmHWM /proc/$PPID/status > {keeper}"
        job = farm.add_job("flood", flood, note, log={"limit": "20GiB"})
        to_file = f"{flood} | dd of={plain} bs=1M conv=fsync status=none"
        local, ours = [], []
        for _ in range(runs):
            local.append(timed(lambda: subprocess.run(to_file, shell=True, check=True)))
            plain.unlink()
            ours.append(timed(lambda: farm.finish(farm.submit(job))))
        require(farm.show((job, runs))["log"]["durable_bytes"] > size, "the log is short")
        keeper_mib = int(keeper.read_text().split()[1]) / 1024
        row(
            title,
            f"{size / 1e6 / median(ours):.0f}",
            f"{size / 1e6 / median(local):.0f}",
            f"{median(local) / median(ours):.2f}",
            f"{cpu_seconds(farm.master.pid) / (runs * size / GIGABYTE):.1f}",
            f"{peak_mib(farm.master.pid):.0f}, {peak_mib(agent.pid):.0f}, {keeper_mib:.0f}",
        )


def stream_heading() -> None:
    heading("output", "MB/s", "local file, MB/s", "share of local", "master CPU, s/GB",
            "peak MiB: master, agent, keeper")


def gigabyte() -> None:
    stream_heading()
    stream("1 GB of one repeated line", LINES, GIGABYTE, 5)
    with scratch("/dev/shm") as folder:
        text = folder / "text"
        subprocess.run(f"head -c 37500000 /dev/urandom | base64 > {text}", shell=True, check=True)
        stream("1 GB of random text", f"cat {f'{text} ' * 20} | head -c {{}}", GIGABYTE, 5)


def huge() -> None:
    stream_heading()
    stream("10 GB", LINES, 10 * GIGABYTE, 1)
    stream("one line of 3 GB", ONE_LINE, 3 * GIGABYTE, 1)


def checksum_of_followed(farm: Farm, build: Build) -> int:
    checksum, log = 0, farm.follow(build)
    while block := log.read1(1 << 16):
        checksum = zlib.crc32(block, checksum)
    return checksum


def read_along(farm: Farm, build: Build, readers: int) -> None:
    """Runs in a process of its own, so that it doesn't slow the measuring. Fails if logs differ."""
    with ThreadPoolExecutor(readers) as pool:
        checksums = set(pool.map(lambda _: checksum_of_followed(farm, build), range(readers)))
    require(checksums == {zlib.crc32(farm.cli("logs", *build))}, "followers got other logs")


def watched(readers: int, stuck: int) -> None:
    """A build prints 6 MB in about 10 s, which is more than a stuck follower's socket holds."""
    script = "for i in $(seq 100); do seq ${i}000000 ${i}006666; sleep 0.1; done"
    with Farm() as farm:
        farm.add_agents(["a"])
        build = farm.submit(farm.add_job("watched", script))
        never_read = [farm.follow(build) for _ in range(stuck)]
        reading = multiprocessing.Process(target=read_along, args=(farm, build, readers))
        reading.start()
        waits = []
        while farm.show(build)["state"] != "finished":
            waits.append(timed(lambda: farm.show(build)))
            time.sleep(0.01)
        reading.join()
        require(reading.exitcode == 0, "a follower failed")
        row(
            f"{readers + len(never_read)}, of which {stuck} never read",
            f"{farm.finish(build)['steps'][0]['duration_ms'] / 1000:.1f}",
            f"{percentile(waits, 0.5) * 1000:.1f}, {percentile(waits, 0.99) * 1000:.1f}",
            f"{peak_mib(farm.master.pid):.0f}",
        )


def followers() -> None:
    heading("followers", "step, s", "API median and p99, ms", "master's peak MiB")
    watched(1, 0)
    watched(199, 1)


def far() -> None:
    heading("output over 50 ms and 100 Mbit/s", "MB/s", "share of the link's 12.5 MB/s")
    with Farm() as farm:
        farm.add_agents(["far"], "--connect", Relay(farm.cluster, 50).address)
        for title, script in [
            ("100 MB of random bytes", "head -c 100000000 /dev/urandom"),
            ("250 MB of text", "seq -f '[INFO] Compiling module %.0f of the project' 5000000"),
        ]:
            job = farm.add_job("far", script)
            start = time.monotonic()
            speed = farm.finish(farm.submit(job))["log"]["bytes"] / (time.monotonic() - start) / 1e6
            row(title, f"{speed:.1f}", f"{speed / 12.5:.2f}")


PARTS = {"gigabyte": gigabyte, "huge": huge, "followers": followers, "far": far}
