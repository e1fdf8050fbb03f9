"""The ways in which a master loses its farm, and a storm that has them."""

import shutil
import signal
import time
from collections.abc import Callable, Mapping

from .farm import Process
from .measure import require, until
from .relay import Relay
from .shared_farm import Master, SharedFarm
from .storm import Storm

Fault = Callable[[SharedFarm, Master], None]  # It returns once another master may have the lease.
PARTITION_SECONDS = 9


def kill(farm: SharedFarm, master: Master) -> None:
    master.kill()
    shutil.rmtree(master.home)


def freeze(farm: SharedFarm, master: Master) -> None:
    master.process.send_signal(signal.SIGSTOP)


def hand_over(farm: SharedFarm, master: Master) -> None:
    farm.api("handover", {})


def part_from_database(farm: SharedFarm, master: Master) -> None:
    assert master.to_database
    master.to_database.silence(PARTITION_SECONDS)


def part_from_agents(farm: SharedFarm, master: Master) -> None:
    """The lease stays where it is, until an operator moves it."""
    assert master.from_agents
    master.from_agents.silence(2 * PARTITION_SECONDS)
    time.sleep(PARTITION_SECONDS / 2)
    hand_over(farm, master)


FAULTS: Mapping[str, Fault] = {
    "kill -9": kill, "freeze": freeze, "handover": hand_over,
    "partition from the database": part_from_database,
    "partition from the agents": part_from_agents}


def recover(farm: SharedFarm, master: Master) -> None:
    """Returns once the master stands by."""
    if master.process.poll() is None:
        master.process.send_signal(signal.SIGCONT)
    else:
        require(master.process.returncode == -signal.SIGKILL, "a master ended by itself")
        farm.start(master)
    time.sleep(2)
    until(lambda: [one["state"] for one in farm.api("masters")] == ["active", "standby"]
          and "others" in (master.home / "endpoints.json").read_text(), "the standby", 60)


def take_over(farm: SharedFarm, fault: Fault) -> None:
    former = farm.leader()
    fault(farm, former)
    farm.leader(other_than=former)
    recover(farm, former)


class TakeoverStorm(Storm):
    """For a farm with relays. Agents learn the masters' own, so a cut hits them all."""

    _farm: SharedFarm

    def _link_for_agent(self) -> Relay:
        assert self._farm.masters[0].from_agents
        return self._farm.masters[0].from_agents

    def _servers(self) -> dict[str, Process]:
        masters = {master.home.name: master.process for master in self._farm.masters}
        return {**masters, "PostgreSQL": self._farm.database.process,
                "the bucket": self._farm.bucket.process}

    def _forking(self) -> set[int]:
        return {self._farm.database.process.pid}

    def _kill_master(self) -> None:
        take_over(self._farm, self._random.choice(list(FAULTS.values())))

    def _cut_link(self) -> None:
        relay = self._farm.leader().from_agents
        assert relay
        relay.cut()
