"""Takes the program past each limit, under caps on memory and time, and checks the refusals."""

import http.client
import socket
import subprocess
import time
from collections.abc import Sequence

from .farm import PROGRAM, Farm, scratch
from .limit_table import GROUPS, Limit
from .measure import heading, peak_mib, require, row, timed
from .trial import PATIENCE, Trial

LONGEST_REFUSAL = 1000  # Characters. It must not repeat the input.


def refuse(trial: Trial, limit: Limit, amount: int) -> float:
    """How many seconds the refusal took."""
    limit.prepare(trial, amount)
    trial.cap_master(limit.cpu_seconds)
    start = time.monotonic()
    words = limit.attempt(trial, amount)
    seconds = time.monotonic() - start
    require(limit.words in words and len(words) <= LONGEST_REFUSAL, words[:LONGEST_REFUSAL])
    trial.farm.cli("status")
    return seconds


def try_group(title: str, limits: Sequence[Limit]) -> list[str]:
    """Prints the group's row, and returns what went wrong."""
    faults, times, client_mib, master_mib = [], [(0.0, "none")], 0.0, 0.0
    with Farm(home_in="/dev/shm", agents_in="/dev/shm") as farm:
        farm.add_job("waits", "true", labels="nowhere", parameters={"A": ""})
        for limit in limits:
            for amount in filter(None, [limit.most + 1, limit.far]):
                with scratch("/dev/shm") as folder:
                    trial = Trial(farm, folder)
                    try:
                        times.append((refuse(trial, limit, amount), limit.what))
                    except (
                        RuntimeError, OSError, http.client.HTTPException, subprocess.TimeoutExpired
                    ) as fault:
                        faults.append(f"{title}: {limit.what}, at {amount}: {fault}")
                if farm.master.poll() is not None:
                    faults.append(f"the master ended with the status {farm.master.returncode}")
                    farm.start_master()
                client_mib = max(client_mib, trial.client_mib)
                master_mib = max(master_mib, peak_mib(farm.master.pid))
    seconds, slowest = max(times)
    client = f"{client_mib:.0f}" if client_mib else ""
    row(title, len(times) - 1, slowest, f"{seconds:.2f}", client, f"{master_mib:.0f}")
    return faults


def refusals() -> None:
    heading("limits of", "refusals", "the slowest", "took, s", "command's peak MiB", "master's")
    faults = [fault for title, limits in GROUPS.items() for fault in try_group(title, limits)]
    require(not faults, "\n".join(["", *faults]))


def backlog() -> None:
    """No build can make an agent hold this much, so a test of the transport does."""
    tests = PROGRAM.with_name("node_tests")
    if not tests.exists():
        print("skipped: it needs `tools/dev/build node_tests`")
        return
    subprocess.run([tests, "--no-skip", "--test-suite=large"], check=True)


def silence() -> None:
    """How long a download waits for an upstream that takes the connection and says nothing."""
    heading("a silent upstream", "the limit, s", "the master hangs up after, s")
    for scheme, what, limit in ("https", "in the handshake", 10), ("http", "after the request", 60):
        with Farm() as farm, socket.create_server(("127.0.0.1", 0)) as upstream:
            farm.add_agents(["a"])
            farm.cli("mirrors", "add", "m", f"{scheme}://127.0.0.1:{upstream.getsockname()[1]}")
            farm.submit(farm.add_job("job", "curl $MAVEN_MIRROR_URL/g/a/1/a.txt", mirrors=["m"]))
            upstream.settimeout(PATIENCE)
            with upstream.accept()[0] as link:
                link.settimeout(PATIENCE)
                seconds = timed(link.makefile("rb").read)
        row(what, limit, f"{seconds:.1f}")
        require(limit - 1 < seconds < limit + 10, "it doesn't keep to the limit")


PARTS = {"refusals": refusals, "backlog": backlog, "silence": silence}
