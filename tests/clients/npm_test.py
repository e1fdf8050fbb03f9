"""Jenkins's API through npm's real `jenkins`, which tools/test installs."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

from benchmarks.measure import until
from client_case import PATIENCE, ClientCase
from farm_case import main

CALLER = Path(__file__).with_name("npm_call.js")
PACKAGE = Path(os.environ.get("NODE_PATH", "")) / "jenkins/package.json"


@unittest.skipUnless(PACKAGE.exists(), f"there is no {PACKAGE}; it needs npm")
class NpmTest(ClientCase):
    def begin(self, call: str, *arguments: object, token: str = "") -> "subprocess.Popen[bytes]":
        url = self.farm.url.replace("://", f"://me:{token or self.farm.token}@")
        command = ["node", str(CALLER), call, json.dumps(arguments)]
        pipe = subprocess.PIPE
        environment = os.environ | {"JENKINS_URL": url}
        process = subprocess.Popen(command, bufsize=0, stdout=pipe, stderr=pipe, env=environment)
        self.addCleanup(process.kill)
        return process

    def call(self, call: str, *arguments: object, token: str = "") -> Any:
        output, errors = self.begin(call, *arguments, token=token).communicate(timeout=PATIENCE)
        if not output:
            raise RuntimeError(errors.decode())
        return json.loads(output)

    def test_it_starts_builds_and_reads_all_about_them(self) -> None:
        self.farm.add_job("greet", 'echo "hello $WHO"', parameters={"WHO": "all"})
        self.assertIn("greet", [job["name"] for job in self.call("job.list")])
        self.assertTrue(self.call("job.exists", "greet"))
        self.assertFalse(self.call("job.exists", "absent"))
        for options, who in [({}, "all"), ({"parameters": {"WHO": "é & +"}}, "é & +")]:
            item = self.call("job.build", "greet", options)
            until(lambda: "executable" in self.call("queue.item", item), "its start", PATIENCE)
            number = self.call("queue.item", item)["executable"]["number"]
            self.finish("greet", number)
            self.assertEqual(self.call("build.get", "greet", number)["result"], "SUCCESS")
            self.assertIn(f"hello {who}\n", self.call("build.log", "greet", number))
        for change, buildable in [("job.disable", False), ("job.enable", True)]:
            self.call(change, "greet")
            self.assertEqual(self.call("job.get", "greet")["buildable"], buildable)

    def test_a_viewer_streams_each_byte_of_a_log_once(self) -> None:
        self.start(self.farm.add_job("slow", f"echo one; {self.gate('slow')}; echo two"))
        viewer = self.token("viewer", "viewer")
        stream = self.begin("build.logStream", "slow", 1, {"delay": 20}, token=viewer)
        assert stream.stdout
        first = stream.stdout.readline()
        self.open_gate("slow")
        rest, errors = stream.communicate(timeout=PATIENCE)
        text = "".join(json.loads(piece) for piece in (first + rest).splitlines())
        self.assertEqual((text.encode(), errors), (self.farm.cli("logs", "slow", 1), b""))
        with self.assertRaisesRegex(RuntimeError, "forbidden"):
            self.call("job.build", "slow", token=viewer)

    def test_it_cancels_an_item_and_stops_a_build(self) -> None:
        item = self.call("job.build", self.farm.add_job("waits", "true", labels="nowhere"))
        self.assertEqual([one["id"] for one in self.call("queue.list")], [item])
        self.call("queue.cancel", item)
        self.assertTrue(self.call("queue.item", item)["cancelled"])

        self.start(self.farm.add_job("held", self.gate("never")))
        with self.assertRaisesRegex(RuntimeError, "failed to cancel"):
            self.call("queue.cancel", self.call("build.get", "held", 1)["queueId"])
        self.call("build.stop", "held", 1)
        self.assertEqual(self.finish("held", 1)["result"], "ABORTED")

    def test_it_takes_a_node_offline_and_back(self) -> None:
        self.assertEqual([node["displayName"] for node in self.call("node.list")], ["a1"])
        for change, offline in [("disable", True), ("disable", True), ("enable", False)]:
            self.call(f"node.{change}", "a1")
            self.assertEqual(self.call("node.get", "a1")["offline"], offline)


if __name__ == "__main__":
    main()
