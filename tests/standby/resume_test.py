"""What a master does of its own accord goes on under its successor, and under itself again."""

import getpass
import http.server
import os
import subprocess
import threading
import unittest
from pathlib import Path

from benchmarks import takeovers
from benchmarks.farm import PROGRAM
from benchmarks.measure import until
from benchmarks.services import free_address
from benchmarks.shared_farm import SharedFarm
from farm_case import main
from services_case import needs_services


class Chat(http.server.BaseHTTPRequestHandler):
    is_up = False
    messages: list[bytes] = []

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_up = Chat.is_up
        Chat.messages += [body] if is_up else []
        self.send_response(200 if is_up else 503)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@needs_services
class ResumeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.farm = self.enterContext(SharedFarm())

    def spawn(self) -> None:
        """With the farm's own key."""
        farm, address = self.farm, free_address()
        folder, port = farm.folder, address.split(":")[1]
        subprocess.run(["ssh-keygen", "-qN", "", "-ted25519", "-f", folder / "host"], check=True)
        (folder / "known").write_text(f"[127.0.0.1]:{port} " + (folder / "host.pub").read_text())
        (folder / "keys").write_bytes(farm.cli("spawn", "--print-key"))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        farm.launch("sshd", [
            "/usr/sbin/sshd", "-De", "-f/dev/null", f"-h{folder}/host", "-oStrictModes=no",
            f"-oListenAddress={address}", f"-oAuthorizedKeysFile={folder}/keys", "-oPidFile=none"])
        until(lambda: "listening" in (folder / "sshd.out").read_text(), "sshd", 30)
        farm.cli("spawn", f"{getpass.getuser()}@{address}", f"-oUserKnownHostsFile={folder}/known",
                 "--name", "far", "--remote-home", folder / "far")

    def push(self) -> None:
        subprocess.run(["git", "-C", self.farm.folder / "repository", "-c", "user.name=ci", "-c",
                        "user.email=ci@example.org", "commit", "-qm.", "--allow-empty"], check=True)

    def test_spawned_agents_pools_watchers_schedules_and_the_outbox_go_on(self) -> None:
        farm = self.farm
        self.spawn()
        home = f"{farm.folder}/$DROVER_AGENT_NAME"
        farm.cli("pools", "add", "pool", "--labels=pooled", "--max=1", "--once", "--stop=true",
                 "--start", f"{PROGRAM} agent --home {home} &")
        chat = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Chat)
        threading.Thread(target=chat.serve_forever, daemon=True).start()
        farm.add_job("told", "false", labels="far",
                     notify=[{"url": f"http://127.0.0.1:{chat.server_port}/", "on": ["failure"]}])
        subprocess.run(["git", "init", "-qb", "main", farm.folder / "repository"], check=True)
        self.push()
        farm.add_job("pushed", "true", labels="pooled",
                     source={"url": str(farm.folder / "repository"), "poll": "1s"})
        until(lambda: list(farm.builds("pushed")), "the first push", 60)
        farm.add_job("timed", "true", labels="far", cron="* * * * *")

        for number, fault in enumerate([takeovers.hand_over, takeovers.kill], start=1):
            Chat.is_up = False
            told = farm.submit("told")
            until(lambda: bool(farm.show(told)["result"]), "the failure", 60)
            former = farm.leader()
            fault(farm, former)
            farm.leader(other_than=former)
            Chat.is_up = True
            until(lambda: all(build["result"] for build in farm.builds("pushed")), "the pool", 60)
            self.push()
            until(lambda: len(Chat.messages) == number, "the message", 60)
            until(lambda: [build["result"] for build in farm.builds("pushed")] ==
                  ["success"] * (number + 1), "the push", 90)
            takeovers.recover(farm, former)
        before = len(list(farm.builds("timed")))
        until(lambda: len(list(farm.builds("timed"))) > before, "the schedule", 90)
        farm.finish(("timed", before + 1))


main()
