"""What the tests in Python share: one real master and agent for all of a class's tests."""

import os
import subprocess
import sys
import unittest

from benchmarks.farm import Farm

IS_ISOLATED = "DROVER_TEST_ISOLATED" in os.environ
SANITIZERS = os.environ.get("DROVER_TEST_SANITIZERS", "")
IS_SANITIZED = bool(SANITIZERS)

# For a sandbox whose keeper is `drover` itself. tools/dev/sanitize brings a plain `drover-keeper`.
needs_one_thread = unittest.skipIf(
    SANITIZERS == "thread", "TSan's own thread can't enter a sandbox")

needs_sandbox = unittest.skipIf(
    subprocess.run("bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true", shell=True,
                   capture_output=True).returncode != 0,
    "bubblewrap can't make a sandbox here")


class FarmCase(unittest.TestCase):
    farm: Farm

    @classmethod
    def setUpClass(cls) -> None:
        cls.farm = cls.enterClassContext(Farm())
        cls.farm.add_agents(["a1"], "--labels", "linux", "--executors", "2")

    def token(self, role: str, name: str, **limits: list[str]) -> str:
        body: dict[str, object] = {"role": role, "name": name}
        return str(self.farm.api("tokens", body | limits)["token"])

    def gate(self, name: str) -> str:
        """A script that waits for open_gate."""
        return f"until [ -e {self.farm.folder / name} ]; do sleep 0.05; done"

    def open_gate(self, name: str) -> None:
        (self.farm.folder / name).touch()


def main() -> None:
    unittest.main(warnings="ignore")  # The farm reaps its processes behind Popen's back.


def isolate() -> None:
    """Starts the script again in a mount namespace of its own, if it may have one."""
    if not IS_ISOLATED and subprocess.run(["unshare", "--mount", "true"]).returncode == 0:
        os.environ["DROVER_TEST_ISOLATED"] = ""
        os.execvp("unshare", ["unshare", "--mount", sys.executable, "-B", *sys.argv])
