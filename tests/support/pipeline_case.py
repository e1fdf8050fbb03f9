"""What the tests of pipelines share: a farm for each class, and short ways to write and watch."""

import itertools
import json
import subprocess
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.farm import ENVIRONMENT, PROGRAM, Build, Farm, Process
from benchmarks.measure import until

T = TypeVar("T")
Keys = dict[str, Any]
PATIENCE_SECONDS = 30
numbers = itertools.count(1)


def stage(name: str, *steps: object, **keys: object) -> Keys:
    """A step that is text is a script. `last` stands for `finally`, which Python has taken."""
    written = [{"sh": step} if isinstance(step, str) else step for step in steps or ["true"]]
    if "last" in keys:
        keys["finally"] = [{"sh": keys.pop("last")}]
    return {"name": name, "steps": written, **keys}


def results(record: Keys) -> dict[str, str]:
    return {each["name"]: each["result"] for each in record["stages"]}


def stages(record: Keys) -> dict[str, Keys]:
    return {each["name"]: each for each in record["stages"]}


def key(record: Keys) -> Build:
    return record["job"], record["number"]


def wait(condition: Callable[[], T | None], what: str) -> T:
    return until(condition, what, PATIENCE_SECONDS)


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class PipelineCase(unittest.TestCase):
    """The agents a1 and a2 have four executors each, and their own names as labels."""

    farm: Farm
    agents: dict[str, Process]
    master_options: tuple[str, ...] = ()
    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.farm = cls.enterClassContext(Farm(*cls.master_options))
        cls.agents = {}
        for name in "a1", "a2":
            cls.start_agent(name)

    @classmethod
    def start_agent(cls, name: str, *options: str) -> None:
        cls.agents[name], = cls.farm.add_agents(
            [name], "--labels", name, *(options or ("--executors", "4")))

    def kill_agent(self, name: str) -> None:
        self.agents[name].kill()
        self.agents[name].wait()
        wait(lambda: name not in self.farm.online(), "the agent's end")

    def restart_master(self) -> None:
        online = self.farm.online()
        self.farm.kill_master()
        self.farm.start_master()
        wait(lambda: self.farm.online() >= online, "the agents")

    def setUp(self) -> None:
        self.folder = self.farm.folder / f"test{next(numbers)}"
        self.folder.mkdir()
        self.addCleanup(self.end_builds)

    def end_builds(self) -> None:
        """So that a test that fails leaves no executor or lock held."""
        (self.folder / "all gates").touch()
        for build in self.farm.api("builds?limit=50"):
            if build["state"] != "finished":
                self.drover("cancel", *key(build), status=None)

    def command(self, arguments: tuple[object, ...], variables: dict[str, str]) -> tuple[int, str]:
        """The status, and standard output followed by standard error."""
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            env={**ENVIRONMENT, "DROVER_HOME": str(self.farm.home), **variables},
            stdin=subprocess.DEVNULL, capture_output=True, timeout=4 * PATIENCE_SECONDS)
        return done.returncode, (done.stdout + done.stderr).decode()

    def drover(self, *arguments: object, status: int | None = 0, **variables: str) -> str:
        ended_with, text = self.command(arguments, variables)
        if status is not None:
            self.assertEqual(ended_with, status, text[-3000:])
        return text

    def refused(self, *arguments: object, **variables: str) -> str:
        status, text = self.command(arguments, variables)
        self.assertGreater(status, 0, text)
        return text

    def json(self, *arguments: object) -> Any:
        return json.loads(self.farm.cli(*arguments, "--json"))

    def file(self, *all_stages: Keys, **keys: object) -> Path:
        file = self.folder / f"job{next(numbers)}.json"
        file.write_text(json.dumps({"stages": all_stages, **keys} if all_stages else keys))
        return file

    def job(self, *all_stages: Keys, **keys: object) -> str:
        file = self.file(*all_stages, **keys)
        self.drover("jobs", "add", file)
        return str(keys.get("name", file.stem))

    def submit(self, job: str, **parameters: str) -> Build:
        return job, self.farm.api(f"jobs/{job}/builds", {"parameters": parameters})["number"]

    def start(self, *all_stages: Keys, **keys: object) -> Build:
        return self.submit(self.job(*all_stages, **keys))

    def end(self, build: Build) -> Keys:
        try:
            wait(lambda: bool(self.farm.show(build)["state"] == "finished"), "the build's end")
        except TimeoutError:
            self.fail("the build doesn't end:\n" + self.drover("show", *build))
        return dict(self.farm.show(build))

    def build(self, *all_stages: Keys, **keys: object) -> Keys:
        return self.end(self.start(*all_stages, **keys))

    def succeed(self, build: Build) -> Keys:
        record = self.end(build)
        if record["result"] != "success":
            self.fail(self.drover("show", *build) + self.log(build)[-3000:])
        return record

    def passes(self, *all_stages: Keys, **keys: object) -> Keys:
        return self.succeed(self.start(*all_stages, **keys))

    def retry(self, build: Build, *options: str) -> Build:
        job, number = self.farm.cli("retry", *build, *options).decode().split()
        return job, int(number)

    def now(self, build: Build, name: str) -> Keys:
        return stages(self.farm.show(build))[name]

    def reach(self, build: Build, name: str, state: str, why: str = "") -> Keys:
        def look() -> Keys | None:
            seen = self.now(build, name)
            return seen if seen["state"] == state and why in (seen["why"] or "") else None
        try:
            return wait(look, state)
        except TimeoutError:
            self.fail(f"{name} is never {state}, {why!r}:\n" + self.drover("show", *build))

    def asks(self, build: Build, name: str) -> Keys:
        return self.reach(build, name, "waiting", "approval")

    def log(self, build: Build, *options: object) -> str:
        return self.farm.cli("logs", *build, *options).decode()

    def printed(self, build: Build, name: str, *options: object) -> list[str]:
        """The lines that a stage's steps wrote."""
        lines = self.log(build, "--stage", name, *options).splitlines()
        return [line for line in lines if not line.startswith("[drover]")]

    def gate(self, name: str = "gate") -> str:
        """A script that waits for `open`. It first writes its process id, for `arrival`."""
        place = self.folder / name
        return (f'echo $$ > "{place}.$$"; mv "{place}.$$" "{place}.pid"; until [ -e "{place}" ] '
                f'|| [ -e "{self.folder}/all gates" ]; do sleep 0.05; done')

    def arrival(self, name: str = "gate") -> int:
        wait((self.folder / f"{name}.pid").exists, f"a step at {name}")
        return int((self.folder / f"{name}.pid").read_text())

    def open(self, name: str = "gate") -> None:
        (self.folder / name).touch()

    def note(self, text: str = "$STAGE_NAME") -> str:
        """A script that adds a line to `notes`."""
        return f'echo "{text}" >> {self.folder}/notes'

    def notes(self) -> list[str]:
        file = self.folder / "notes"
        return file.read_text().splitlines() if file.exists() else []

    def fails_once(self, name: str = "tried") -> str:
        return f'if mkdir "{self.folder}/{name}" 2>/dev/null; then exit 7; fi'

    def secret(self, name: str, value: str) -> None:
        self.farm.cli("secrets", "set", name, given=value.encode())

    def files_with(self, text: str) -> list[str]:
        """Those in the master's home."""
        files = filter(Path.is_file, self.farm.home.rglob("*"))
        return [str(file) for file in files if text.encode() in file.read_bytes()]

    def commit(self, path: str = "file", text: str = "") -> str:
        """Moves the branch of the repository that `checkout` names."""
        repository = self.folder / "repository"
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text(text or str(next(numbers)))
        script = ("[ -e .git ] || git init -qb main; git add -A; git -c user.name=t "
                  "-c user.email=t@example.org commit -qm change; git rev-parse HEAD")
        return subprocess.check_output(["sh", "-ec", script], cwd=repository, text=True).strip()

    def checkout(self, **keys: object) -> Keys:
        return {"git": {"url": str(self.folder / "repository"), "ref": "main", **keys}}
