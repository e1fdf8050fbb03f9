"""Builds under a short, dense storm of faults, which SEED picks."""

import os
import time

from .audit import Audit, Job
from .audited_pipeline import pipeline
from .disks import chosen_disk
from .measure import tabulate, until_none
from .storm import AGENT_KILLS, CANCELS, CUT_LINKS, MASTER_KILLS, Storm

SECONDS, BUILDS, AGENTS = 30, 300, ["a0", "a1", "a2", "a3"]
FAULTS = {MASTER_KILLS: 1, AGENT_KILLS: 3, CUT_LINKS: 3, CANCELS: 3}
OUTPUT = b"".join(b"%d\n" % line for line in range(1, 10_001))
SCRIPT = """
(setsid sleep 600 >/dev/null 2>&1 &)
for part in $(seq 0 9); do seq $((part * 1000 + 1)) $((part * 1000 + 1000)); sleep 0.1; done
"""


def run() -> None:
    seed = int(os.environ.get("SEED", "1"))
    with chosen_disk() as disk, disk.farm(agents_in="/var/tmp") as farm:
        storm = Storm(farm, seed, AGENTS, "--executors=8", outage=0.5)
        audit = Audit(farm, storm.cancelled)
        audit.add_job("chaos", Job([SCRIPT], lambda _: OUTPUT), keep={"builds": BUILDS})
        audit.add_job("pipeline", pipeline(farm.folder), keep={"builds": BUILDS})
        with storm.raging(FAULTS):
            for index in range(BUILDS):
                audit.submit("chaos" if index % 3 else "pipeline")
                time.sleep(SECONDS / BUILDS)
        audit.settle()
        until_none(storm.strays, "processes")
    tabulate(("seed", seed), *sorted(storm.faults.items()), *audit.results.most_common())
