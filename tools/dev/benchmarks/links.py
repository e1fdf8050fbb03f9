"""Two ways to put an agent far from its master: a relay, and a link that delays IP packets."""

import collections
import contextlib
import ctypes
import fcntl
import os
import select
import struct
import subprocess
import threading
import time
from collections.abc import Sequence
from typing import Protocol

from .measure import require
from .relay import Relay

CLONE_NEWNET = 0x40000000
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def enter_new_network() -> None:
    """Moves this thread to a network namespace of its own."""
    require(ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0, "network namespaces need root")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Link(Protocol):
    host: str  # Where the near side listens.
    prefix: Sequence[str]  # Runs a command on the far side.

    def reach(self, target: str) -> str:
        """The HOST:PORT at which the far side finds `target`."""


class Relayed:
    """Each connection has 100 Mbit/s to itself."""

    host = "127.0.0.1"
    prefix: Sequence[str] = ()

    def __init__(self, round_trip_ms: float) -> None:
        self._round_trip_ms = round_trip_ms
        self._relays: list[Relay] = []

    def reach(self, target: str) -> str:
        self._relays.append(Relay(target, self._round_trip_ms))
        return self._relays[-1].address

    def bytes_carried(self) -> int:
        """To the far side."""
        return sum(relay.bytes_from_target for relay in self._relays)


class Delayed:
    """Joins two new network namespaces by TUN devices, and leaves this thread in the near one.

    TCP runs from end to end, so it starts slowly, and loses what overflows a queue of one round
    trip. This needs root, but not the kernel's netem.
    """

    host = "10.0.0.1"

    def __init__(self, round_trip_ms: float, megabits: float = 100) -> None:
        self._round_trip, self._bytes_a_second = round_trip_ms / 1000, megabits * 125_000
        far = self._enter_namespace("10.0.0.2")
        namespace = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self.prefix: Sequence[str] = ["nsenter", f"--net=/proc/{os.getpid()}/fd/{namespace}"]
        near = self._enter_namespace(self.host)
        for ends in (near, far), (far, near):
            threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def reach(self, target: str) -> str:
        return target

    @staticmethod
    def _enter_namespace(address: str) -> int:
        enter_new_network()
        device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
        setup = f"address add {address}/24 dev wire\nlink set wire up qlen 10000\n"
        subprocess.run(["ip", "-batch", "-"], input=setup, text=True, check=True)
        return device

    def _carry(self, source: int, sink: int) -> None:
        wire: collections.deque[tuple[float, bytes]] = collections.deque()
        free_at = 0.0
        while True:
            # Waking at most once a millisecond leaves the cores to what is measured.
            time.sleep(0.001)
            select.select([source], [], [], 0 if wire else None)
            now = time.monotonic()
            with contextlib.suppress(BlockingIOError):
                while packet := os.read(source, 2048):
                    if free_at - now < self._round_trip:
                        free_at = max(free_at, now) + len(packet) / self._bytes_a_second
                        wire.append((free_at + self._round_trip / 2, packet))
            while wire and wire[0][0] <= now:
                os.write(sink, wire.popleft()[1])
