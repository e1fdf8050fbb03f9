"""An enrolled agent whose master is no longer where it was."""

import unittest

from benchmarks.farm import PROGRAM, Farm
from benchmarks.measure import until
from farm_case import main


class MovedMaster(unittest.TestCase):
    def setUp(self) -> None:
        self.farm = self.enterContext(Farm())
        self.agent, = self.farm.add_agents(["a"])

    def move(self, http: str) -> None:
        self.farm.kill_master()
        self.farm.http, self.farm.cluster = http, "127.0.0.1:0"
        self.farm.start_master()

    def test_a_new_url_leads_there_and_is_remembered(self) -> None:
        self.agent.kill()
        self.move("127.0.0.1:0")
        agent, = self.farm.add_agents(["a"])
        agent.kill()
        until(lambda: not self.farm.online(), "the agent's end")
        self.farm.launch("a", [PROGRAM, "agent", "--home", self.farm.folder / "a"], {})
        until(lambda: "a" in self.farm.online(), "the agent")
        self.assertEqual(self.farm.online(), {"a"})

    def test_a_running_agent_finds_a_new_cluster_port_by_itself(self) -> None:
        self.move(self.farm.http)
        until(lambda: "a" in self.farm.online(), "the agent")
        self.assertIsNone(self.agent.poll())

    def test_the_url_of_another_farm_is_named_as_the_fault(self) -> None:
        self.agent.kill()
        self.farm.home = self.farm.home.with_name("another")
        self.move("127.0.0.1:0")
        self.farm.start_agent("a")
        output = self.farm.folder / "a.out"
        until(lambda: "not the one that this agent enrolled" in output.read_text(), "the reason")
        self.assertIn("correct --master", output.read_text())


if __name__ == "__main__":
    main()
