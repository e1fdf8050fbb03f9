"""The scripts in packaging/pools, with a real podman and a real sshd."""

import contextlib
import os
import shutil
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.farm import ENVIRONMENT, PROGRAM
from farm_case import main
from pipeline_case import PATIENCE_SECONDS, PipelineCase, is_alive, numbers, wait
from podman import needs_podman, podman_in, write_image

EXAMPLES = Path(__file__).resolve().parents[2] / "packaging/pools"
SSHD = "/usr/sbin/sshd"
ODD_LABEL = "it's\"$odd\"\\a=b"


class ExampleCase(PipelineCase):
    """`starting` and `stopping` are the pool's two commands."""

    starting: str
    stopping: str

    def shell(self, command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, shell=True, env={**ENVIRONMENT, **variables}, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=PATIENCE_SECONDS)

    def output(self, command: str, **variables: str) -> str:
        done = self.shell(command, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def spy_on(self, program: str, real: object) -> str:
        """A folder for PATH, with a program that records its arguments and runs the real one."""
        spy = self.folder / "spies" / program
        spy.parent.mkdir(exist_ok=True)
        spy.write_text(f'#!/bin/sh\necho "$*" >> {self.folder}/arguments\nexec {real} "$@"\n')
        spy.chmod(0o755)
        return str(spy.parent)

    def pool(self, *options: object) -> str:
        name = f"pool{next(numbers)}"
        self.drover("pools", "add", name, "--labels", f"{name},{ODD_LABEL}", *options,
                    "--start", f"echo $DROVER_TOKEN >> {self.folder}/tokens; {self.starting}",
                    "--stop", self.stopping)
        self.addCleanup(self.remove, name)
        return name

    def remove(self, pool: str) -> None:
        self.end_builds()
        self.drover("pools", "remove", pool, status=None)
        wait(lambda: pool not in [each["name"] for each in self.json("pools")], "the pool's end")

    def two_agents(self, pool: str) -> list[str]:
        def look() -> list[str] | None:
            self.assertIsNone(self.json("pools")[0]["trouble"], [
                log.read_text() for log in self.farm.home.glob(f"pools/{pool}.*.log")])
            names = sorted(name for name in self.farm.online() if name.startswith(pool))
            return names if len(names) == 2 else None
        names = wait(look, "two agents")
        for agent in self.json("agents"):
            if agent["name"] in names:
                self.assertIn(ODD_LABEL, agent["labels"])
        return names

    def check_that_no_argument_has_a_token(self) -> None:
        arguments = (self.folder / "arguments").read_bytes()
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                arguments += (process / "cmdline").read_bytes()
        tokens = (self.folder / "tokens").read_bytes().split()
        self.assertEqual([token in arguments for token in tokens], [False, False])


@needs_podman
class PodmanTest(ExampleCase):
    def setUp(self) -> None:
        super().setUp()
        self.podman = podman_in(self.folder)
        script = f"PATH={self.spy_on('podman', self.podman)}:$PATH {EXAMPLES}/podman.sh"
        self.starting = f"{script} start localhost/agent --pull never --env GIVEN=option"
        self.stopping = f"{script} stop"
        write_image(self.folder / "image.tar", [PROGRAM, *PROGRAM.parent.glob("drover-keeper")])
        trial = self.shell(f"{self.podman} import {self.folder}/image.tar localhost/agent && "
                           f"{self.podman} run --rm --init --network host --pull never "
                           "localhost/agent /bin/true")
        if trial.returncode != 0:
            self.skipTest(f"podman can't run a container here: {trial.stderr}")
        self.addCleanup(self.shell, f"{self.podman} rm --all --force --time 0")

    def containers(self) -> list[str]:
        return sorted(self.output(self.podman + " ps --all --format {{.Names}}").split())

    def test_agents_are_containers_that_go_with_the_pool(self) -> None:
        pool = self.pool("--min", 2, "--max", 2)
        names = self.two_agents(pool)
        self.assertEqual(self.containers(), [f"drover-{name}" for name in names])
        self.check_that_no_argument_has_a_token()
        self.passes(steps=[{"sh": '[ -e /run/.containerenv ] && [ "$GIVEN" = option ]'}],
                    labels=pool)
        self.remove(pool)
        self.assertEqual(self.containers(), [])
        for name in names[0], "never":
            self.output(self.stopping, DROVER_AGENT_NAME=name)


@unittest.skipUnless(os.path.exists(SSHD) and shutil.which("ssh"), "it needs ssh and sshd")
class SshTest(ExampleCase):
    """The hosts `one` and `two` are the same sshd. The host `down` doesn't answer."""

    def setUp(self) -> None:
        super().setUp()
        folder = self.folder
        for key in "host", "user":
            self.output(f"ssh-keygen -q -t ed25519 -N '' -f {folder}/{key}")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
            f"SetEnv HOME={folder} PATH={self.spy_on('drover', PROGRAM)}:/usr/bin:/bin\n")
        (folder / "known_hosts").write_text("sshd " + (folder / "host.pub").read_text())
        (folder / "ssh_config").write_text(
            f"Host down\nProxyCommand false\nHost *\nHostName 127.0.0.1\nPort {port}\n"
            f"HostKeyAlias sshd\nUserKnownHostsFile {folder}/known_hosts\n"
            f"IdentityFile {folder}/user\nIdentityAgent none\nKexAlgorithms curve25519-sha256\n")
        (folder / "hosts").write_text("# The last line has no end.\ndown\n\none\ntwo")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        log = folder / "sshd.log"
        sshd = self.farm.launch("sshd", [SSHD, "-D", "-f", folder / "sshd_config", "-E", log])
        self.addCleanup(sshd.kill)
        wait(lambda: log.exists() and "listening" in log.read_text(), "sshd")
        script = f"PATH={self.spy_on('ssh', shutil.which('ssh'))}:$PATH {EXAMPLES}/ssh.sh"
        self.starting, self.stopping = (f"{script} {verb} {folder} -F {folder}/ssh_config"
                                        for verb in ("start", "stop"))
        self.places = folder / ".local/state/drover/pool"

    def taken(self) -> dict[str, str]:
        return {link.name: os.readlink(link) for link in self.folder.glob("taken/*")}

    def pid(self, host: str) -> int:
        return int((self.places / host / "pid").read_text())

    def start_by_hand(self, name: str) -> subprocess.CompletedProcess[str]:
        return self.shell(self.starting, DROVER_AGENT_NAME=name, DROVER_AGENT_MASTER=self.farm.url,
                          DROVER_TOKEN=(self.farm.folder / "join.token").read_text().strip())

    def only_on_one(self, name: str) -> int:
        (self.folder / "hosts").write_text("one\n")
        self.assertEqual(self.start_by_hand(name).returncode, 0)
        wait(lambda: name in self.farm.online(), "the agent")
        return self.pid("one")

    def test_agents_take_the_hosts_that_answer_and_leave_only_their_logs(self) -> None:
        pool = self.pool("--min", 2, "--max", 2)
        names = self.two_agents(pool)
        self.assertEqual(sorted(self.taken().values()), names)
        self.check_that_no_argument_has_a_token()
        self.passes(steps=[{"sh": '[ -n "$SSH_CONNECTION" ]'}], labels=pool)
        agents = [self.pid("one"), self.pid("two")]
        self.output(self.stopping, DROVER_AGENT_NAME="never")
        self.assertEqual(list(map(is_alive, agents)), [True, True])
        self.remove(pool)
        self.assertEqual(list(map(is_alive, agents)), [False, False])
        self.assertEqual(self.taken(), {})
        self.assertEqual(sorted(os.listdir(self.places)), ["one.log", "two.log"])
        self.output(self.stopping, DROVER_AGENT_NAME=names[0])

    def test_of_starts_at_the_same_time_only_one_gets_each_host(self) -> None:
        names = [f"rival{number}" for number in range(5)]
        with ThreadPoolExecutor(len(names)) as threads:
            starts = dict(zip(names, threads.map(self.start_by_hand, names)))
        winners = [name for name in names if starts[name].returncode == 0]
        self.assertEqual((len(winners), sorted(self.taken().values())), (2, winners))
        wait(lambda: self.farm.online() >= set(winners), "the agents")
        for name in names:
            self.assertEqual("is free" in starts[name].stderr, name not in winners)
            self.output(self.stopping, DROVER_AGENT_NAME=name)
        self.assertEqual(self.taken(), {})

    def test_a_host_that_is_out_of_reach_is_freed_and_the_next_start_clears_it(self) -> None:
        agent = self.only_on_one("stranded")
        self.output(f"{self.stopping} -o ProxyCommand=false", DROVER_AGENT_NAME="stranded")
        self.assertEqual((self.taken(), is_alive(agent)), ({}, True))
        self.only_on_one("next")
        self.assertFalse(is_alive(agent))
        self.output(self.stopping, DROVER_AGENT_NAME="next")

    def test_a_process_that_has_got_the_number_of_an_agent_is_spared(self) -> None:
        other = self.farm.launch("other", ["sleep", "infinity"])
        self.addCleanup(other.kill)
        (self.places / "one").mkdir(parents=True)
        (self.places / "one/pid").write_text(str(other.pid))
        self.only_on_one("rebooted")
        self.output(self.stopping, DROVER_AGENT_NAME="rebooted")
        self.assertIsNone(other.poll())


if __name__ == "__main__":
    main()
