"""A podman that keeps all it has in one folder, and images that are made on the spot."""

import os
import shutil
import subprocess
import tarfile
import unittest
from collections.abc import Iterable
from pathlib import Path

RUNTIME = "runc" if shutil.which("runc") else "crun"  # crun can't work with hybrid cgroups.

needs_podman = unittest.skipUnless(
    all(map(shutil.which, ["podman", RUNTIME, "catatonit", "busybox"])),
    "it needs podman, runc or crun, catatonit and busybox")


def podman_in(folder: Path) -> str:
    """The command, for a shell. It takes registries on loopback to have no TLS."""
    # For root, podman asks for higher limits than it may have inside another container.
    limits = ["nofile=1024:1024", "nproc=1024:1024"]
    (folder / "containers.conf").write_text(
        f'[containers]\ndefault_ulimits = {limits}\nlog_driver = "k8s-file"\nnetns = "none"\n'
        f'[engine]\nruntime = "{RUNTIME}"\ncgroup_manager = "cgroupfs"\n'
        f'events_logger = "none"\nlock_type = "file"\n'
        f'[network]\nnetwork_config_dir = "{folder}/networks"\n')
    (folder / "registries.conf").write_text(
        '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n')
    return (f"env CONTAINERS_CONF={folder}/containers.conf "
            f"CONTAINERS_REGISTRIES_CONF={folder}/registries.conf {shutil.which('podman')} "
            f"--storage-driver vfs --root {folder}/storage --runroot {folder}/run "
            f"--tmpdir {folder}/tmp")


def write_image(file: Path, programs: Iterable[Path] = ()) -> None:
    """A root file system with busybox, and with these programs and their libraries."""
    files = [str(shutil.which("busybox")), *map(str, programs)]
    words = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout.split()
    with tarfile.open(file, "w", dereference=True) as image:
        for program in files:
            image.add(program, f"bin/{os.path.basename(program)}")
        for library in {word for word in words if word[0] == "/" and word[-1] != ":"}:
            image.add(library)
        for name in subprocess.check_output([files[0], "--list"], text=True).split():
            link = tarfile.TarInfo(f"bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            if name != "busybox":
                image.addfile(link)
