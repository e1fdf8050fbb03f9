"""The disks that a master's home can be put on."""

import contextlib
import fcntl
import os
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .farm import PROGRAM, Farm, scratch

SHUT_DOWN, WITHOUT_FLUSH = 0x8004587D, 2


@dataclass
class Disk:
    folder: str
    variables: dict[str, str] = field(default_factory=dict)  # The master's.
    tally: Path | None = None

    def syncs(self) -> int:
        """How many have been slowed."""
        return self.tally.stat().st_size if self.tally else 0

    def farm(self, *options: str, agents_in: str = "/dev/shm") -> Farm:
        """Real agents have a disk each. On the master's they would all wait for one journal."""
        return Farm(*options, home_in=self.folder, agents_in=agents_in, variables=self.variables)


class Ext4:
    """A file system in a file, which can lose power. It takes root."""

    def __init__(self, image: Path, folder: Path) -> None:
        self._image, self.folder = image, folder

    @staticmethod
    def make(image: Path, size: str) -> None:
        eager = "lazy_itable_init=0,lazy_journal_init=0"
        subprocess.run(["mkfs.ext4", "-q", "-E", eager, image, size], check=True,
                       stdout=subprocess.DEVNULL)

    def __enter__(self) -> "Ext4":
        subprocess.run(["mount", "-o", "loop", self._image, self.folder], check=True)
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["umount", self.folder], check=True)

    def lose_power(self) -> None:
        """Drops all that is not synced. No file may be open."""
        root = os.open(self.folder, os.O_RDONLY)
        fcntl.ioctl(root, SHUT_DOWN, struct.pack("I", WITHOUT_FLUSH))
        os.close(root)
        self.__exit__()
        self.__enter__()


@contextlib.contextmanager
def slowed(folder: str, is_serial: bool) -> Iterator[Disk]:
    with scratch("/dev/shm") as place:
        tally = place / "syncs"
        tally.touch()
        variables = {"LD_PRELOAD": str(PROGRAM.with_name("libslow_sync.so")),
                     "SYNC_TALLY": str(tally)}
        yield Disk(folder, variables | ({"SYNC_SERIALLY": "1"} if is_serial else {}), tally)


@contextlib.contextmanager
def slow_device() -> Iterator[Disk]:
    """ext4 on a loop device, whose every flush is a sync of a FUSE file, which is slowed."""
    with scratch() as real, scratch() as bound, scratch() as mounted, slowed("", True) as slow:
        Ext4.make(real / "image", "4G")
        subprocess.run(["bindfs", real, bound], env=os.environ | slow.variables, check=True)
        try:
            with Ext4(bound / "image", mounted):
                yield Disk(str(mounted), tally=slow.tally)
        finally:
            subprocess.run(["umount", "--lazy", bound], check=True)


def disk_named(name: str) -> contextlib.AbstractContextManager[Disk]:
    if name in ("slow", "serial"):
        return slowed("/var/tmp", name == "serial")
    if name == "device":
        return slow_device()
    return contextlib.nullcontext(Disk({"ramdisk": "/dev/shm", "plain": "/var/tmp"}[name]))


def chosen_disk() -> contextlib.AbstractContextManager[Disk]:
    return disk_named(os.environ.get("DISK", "plain"))
