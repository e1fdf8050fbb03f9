"""The ways to run a tool far from its jars. A clock starts when the first word has arrived."""

import io
import os
import socket
import subprocess
import tarfile
import threading
from dataclasses import dataclass
from typing import Any

from .farm import Build, Farm, Process, scratch
from .java_tools import Tool
from .links import Link
from .measure import require, timed, until


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    build_seconds: float = 0  # On the master's clock, from assigning the build to its synced log.
    round_trips: int = 0
    megabytes: float = 0


def run_locally(tool: Tool) -> Run:
    with scratch() as folder:
        return Run(tool.run(folder))


def tar_of_jars(tool: Tool) -> bytes:
    """Holds each jar once, and links for its other names."""
    packed, names = io.BytesIO(), tool.jars()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for jar in {name.resolve() for name in names}:
            archive.add(jar)
        for name in filter(os.path.islink, names):
            link = archive.gettarinfo(name)
            link.linkname = os.path.relpath(name.resolve(), name.parent)
            archive.addfile(link)
    return packed.getvalue()


def copy_and_run(tool: Tool, link: Link) -> Run:
    """The jars come as one stream, which is neither verified nor synced."""
    jars = tar_of_jars(tool)
    with scratch() as folder, socket.create_server((link.host, 0)) as server:

        def serve() -> None:
            with server.accept()[0] as connection:
                connection.sendall(b"\n" + jars)

        threading.Thread(target=serve, daemon=True).start()
        source = link.reach("%s:%d" % server.getsockname()).replace(":", "/")
        fetch = [*link.prefix, "bash", "-c", f"(read -r; echo; tar x) < /dev/tcp/{source}"]
        with subprocess.Popen(fetch, cwd=folder, stdout=subprocess.PIPE) as copying:
            require(copying.stdout and copying.stdout.readline(), "the copy didn't start")
            seconds = timed(copying.wait)
        require(copying.returncode == 0, "the copy failed")
        return Run(seconds + tool.run(folder, str(folder)), megabytes=len(jars) / 1e6)


class JavaFarm(Farm):
    """A new master, whose agents are at the far end of a link."""

    def __init__(self, link: Link, prefetch: str = "full", home_in: str = "/var/tmp") -> None:
        super().__init__("--prefetch", prefetch, host=link.host, home_in=home_in)
        self._link = link
        self._agents: dict[str, Process] = {}

    def add_tool(self, tool: Tool) -> None:
        """The java step is the first, so that no other step hides the wait for its jars."""
        self.add_job(tool.name, tool.step(), parameters={"PROJECT": ""})

    def empty_agents(self, count: int = 1) -> list[str]:
        names = [f"far-{len(self._agents) + number}" for number in range(count)]
        if self._link.prefix:  # Agents enrol through the API, which only the near side reaches.
            for agent in self.add_agents(names):
                agent.terminate()
                agent.wait()
            until(lambda: self.online().isdisjoint(names), "the agents to leave")
        for name in names:
            far = "--connect", self._link.reach(self.cluster)
            self._agents[name] = self.start_agent(name, *far, prefix=self._link.prefix)
        until(lambda: self.online() >= set(names), "the agents")
        return names

    def start(self, tool: Tool, agent: str) -> Build:
        body = {"labels": agent, "parameters": {"PROJECT": tool.new_project(self.folder)}}
        return tool.name, self.api(f"jobs/{tool.name}/builds", body)["number"]

    def outcome(self, tool: Tool, build: Build) -> Run:
        # Following the log, unlike polling, takes no time from the tool.
        require(tool.proof in self.follow(build).read(), self.show(build))
        record = self.finish(build)
        (step,) = record["steps"]
        return Run(
            step["duration_ms"] / 1000,
            record["duration_ms"] / 1000,
            step["classes"]["round_trips"],
            step["classes"]["bytes"] / 1e6,
        )

    def run(self, tool: Tool, agent: str) -> Run:
        return self.outcome(tool, self.start(tool, agent))

    def states(self, kind: str, node: str = "master") -> list[Any]:
        actors = self.api("actors")
        return [one["state"] for one in actors if (one["kind"], one["node"]) == (kind, node)]

    def settle(self, agent: str) -> Any:
        """Waits until the agent's cache has no work left, and returns its state."""

        def at_rest() -> Any:
            (cache,) = self.states("class-cache", agent)
            return None if cache["partial_jars"] or cache["archiving"] else cache

        return until(at_rest, f"the cache of {agent}")

    def retire(self, agent: str) -> None:
        """Stops an agent that has its jars, and with it the archive that it has begun."""
        until(lambda: not self.states("class-cache", agent)[0]["partial_jars"], f"{agent}'s jars")
        self._agents[agent].terminate()
        self._agents[agent].wait()

    def warm_up(self, tool: Tool, agent: str) -> None:
        """The first run with an archive may still add to it."""
        self.settle(agent)
        self.run(tool, agent)
        require(self.settle(agent)["archives"], f"{tool.name} got no archive")
