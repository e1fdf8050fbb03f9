"""How long `drover spawn` takes, to an sshd in another network namespace. This needs root."""

import statistics
import subprocess
from pathlib import Path

from .farm import Farm
from .links import enter_new_network
from .measure import heading, require, row, timed, until

RUNS = 5
WAYS: dict[str, list[str]] = {"tunnel": [], "direct": ["--direct"]}


def start_host(folder: Path) -> None:
    """Joins this namespace, as 10.0.0.1, to a new one at 10.0.0.2 by a veth pair."""
    for key in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-N", "", "-ted25519", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text("10.0.0.2 " + (folder / "host.pub").read_text())
    Path("/run/sshd").mkdir(exist_ok=True)
    log = folder / "sshd.out"
    options = [f"-oAuthorizedKeysFile={folder}/user.pub", "-oStrictModes=no", "-oPidFile=none"]
    sshd = ["/usr/sbin/sshd", "-D", "-f/dev/null", f"-h{folder}/host", f"-E{log}", *options]
    server = subprocess.Popen(["unshare", "--net", *sshd])
    until(lambda: log.exists() and "listening" in log.read_text(), "sshd", 10)
    near = f"link add wire type veth peer wire netns {server.pid}\n"
    setup = "link set lo up\naddress add 10.0.0.{}/24 dev wire\nlink set wire up\n"
    ip = ["ip", "-batch", "-"]
    subprocess.run(ip, input=near + setup.format(1), text=True, check=True)
    far = ["nsenter", f"--net=/proc/{server.pid}/ns/net"]
    subprocess.run([*far, *ip], input=setup.format(2), text=True, check=True)


def time_spawn(farm: Farm, name: str, *options: str) -> float:
    access = ["-i", farm.folder / "user", f"-oUserKnownHostsFile={farm.folder}/known_hosts"]
    own = ["--name", name, "--remote-home", farm.folder / name]
    seconds = timed(lambda: farm.cli("spawn", "10.0.0.2", *access, *own, *options))
    require(name in farm.online(), f"{name} is not online")
    return seconds


def online() -> None:
    enter_new_network()
    with Farm(host="0.0.0.0") as farm:
        start_host(farm.folder)
        heading("until online", "median, s", "longest, s")
        for way, options in WAYS.items():
            for turn in "first", "second":
                times = [time_spawn(farm, f"{way}-{run}", *options) for run in range(RUNS)]
                row(f"{turn} spawn, {way}", f"{statistics.median(times):.2f}", f"{max(times):.2f}")
        size = sum(file.stat().st_size for file in farm.folder.glob("tunnel-0/programs/*/*"))
        print(f"\nA first spawn copies {size / 2**20:.0f} MiB.")


PARTS = {"online": online}
