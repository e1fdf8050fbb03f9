"""Agents behind relays, and the faults that strike them. A seed picks the faults, but timing
decides what they hit."""

import collections
import contextlib
import os
import random
import signal
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from .farm import Build, Farm, Process, children
from .measure import require, until
from .relay import Relay

MASTER_KILLS, AGENT_KILLS, CANCELS = "master kills", "agent kills", "cancels"
CUT_LINKS, SILENT_LINKS = "cut links", "silent links"
LONGEST_SILENCE = 30  # Half of all silences are long enough for both ends to give the link up.


class Storm:
    """Its `spared` agents are never killed, and what it kills stays down for up to `outage` s."""

    def __init__(
        self,
        farm: Farm,
        seed: int,
        names: Sequence[str],
        *options: str,
        outage: float,
        spared: Collection[str] = (),
    ) -> None:
        self._farm, self._random = farm, random.Random(seed)
        self._names, self._options, self._outage, self._spared = names, options, outage, spared
        self._links = {name: self._link_for_agent() for name in names}
        self.agents = {name: self._start_agent(name) for name in names}
        until(lambda: farm.online() == set(names), "the agents")
        self.cancelled: set[Build] = set()
        self.faults: collections.Counter[str] = collections.Counter()

    @contextlib.contextmanager
    def raging(self, weights: Mapping[str, float]) -> Iterator[None]:
        """Strikes from another thread while the block runs. A crashed node ends the block."""
        is_over = threading.Event()

        def rage() -> None:
            try:
                while not is_over.is_set():
                    self._strike(weights)
            except Exception:
                os.kill(os.getpid(), signal.SIGTERM)  # The main thread unwinds on it.
                raise

        thread = threading.Thread(target=rage)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()

    def _strike(self, weights: Mapping[str, float]) -> None:
        faults = {
            MASTER_KILLS: self._kill_master,
            AGENT_KILLS: self._kill_agent,
            CUT_LINKS: self._cut_link,
            SILENT_LINKS: self._silence_link,
            CANCELS: self._cancel,
        }
        self._tend()
        fault = self._random.choices(list(weights), list(weights.values()))[0]
        faults[fault]()
        self.faults[fault] += 1
        self._pause()

    def strays(self) -> list[str]:
        """Every process below this one, but for the servers and the agents."""
        self._tend()
        nodes, found, pending = self._nodes(), [], children(os.getpid())
        while pending:
            pid = pending.pop()
            pending += [] if pid in self._forking() else children(pid)
            if pid not in nodes:
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    found.append(Path(f"/proc/{pid}/stat").read_text().partition(")")[0] + ")")
        return found

    def _link_for_agent(self) -> Relay:
        return Relay(self._farm.cluster, round_trip_ms=10)

    def _servers(self) -> dict[str, Process]:
        return {"the master": self._farm.master}

    def _forking(self) -> set[int]:
        """The servers whose children are no strays."""
        return set()

    def _nodes(self) -> set[int]:
        return {process.pid for process in (self._servers() | self.agents).values()}

    def _tend(self) -> None:
        """Sees that no node has crashed, and reaps the orphans that this process has adopted."""
        for name, process in (self._servers() | self.agents).items():
            require(process.poll() is None, f"{name} ended by itself, with {process.returncode}")
        for pid in set(children(os.getpid())) - self._nodes():
            os.waitpid(pid, os.WNOHANG)

    def _pause(self) -> None:
        time.sleep(self._random.uniform(0, self._outage))

    def _start_agent(self, name: str) -> Process:
        link = self._links[name].address
        return self._farm.start_agent(name, *self._options, f"--connect={link}")

    def _kill_master(self) -> None:
        self._farm.kill_master()
        self._pause()
        self._farm.start_master()

    def _kill_agent(self) -> None:
        name = self._random.choice([name for name in self._names if name not in self._spared])
        self.agents[name].kill()
        self.agents[name].wait()
        self._pause()
        self.agents[name] = self._start_agent(name)

    def _cut_link(self) -> None:
        self._links[self._random.choice(self._names)].cut()

    def _silence_link(self) -> None:
        link = self._links[self._random.choice(self._names)]
        link.silence(self._random.uniform(0, LONGEST_SILENCE))

    def _cancel(self) -> None:
        share = self._random.random()
        if running := self._farm.api("builds?state=running"):
            record = running[int(share * len(running))]
            build = record["job"], record["number"]
            self.cancelled.add(build)
            with contextlib.suppress(ConnectionError):  # It may have finished meanwhile.
                self._farm.api("jobs/%s/builds/%d/cancel" % build, {})
