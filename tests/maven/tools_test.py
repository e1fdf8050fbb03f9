"""Folders that are uploaded once, and appear on any agent."""

import json
import os
import subprocess
from pathlib import Path

from benchmarks.farm import ENVIRONMENT, PROGRAM
from benchmarks.measure import until
from farm_case import main
from supply_case import SupplyCase


class Tools(SupplyCase):
    def folder(self, **files: str) -> Path:
        """Its program `greet` prints its file `share/word`."""
        folder = self.farm.folder / self.fresh("folder")
        (folder / "bin").mkdir(parents=True)
        (folder / "share").mkdir()
        (folder / "bin/greet").write_text('#!/bin/sh\ncat "$(dirname "$0")/../share/word"\n')
        (folder / "bin/greet").chmod(0o755)
        for name, text in ({"word": "hello"} | files).items():
            (folder / "share" / name).write_text(text + "\n")
        return folder

    def tool(self, folder: Path) -> str:
        self.farm.cli("tools", "add", folder.name, folder)
        return folder.name

    def test_a_tool_keeps_its_modes_names_and_inner_links(self) -> None:
        folder, outside = self.folder(), self.folder(word="outside")
        (folder / "share/empty").touch(0o600)
        (folder / "share/twin").write_text("hello\n")
        (folder / "share/twin").chmod(0o700)
        (folder / os.fsdecode(b"share/odd \xff\nname")).write_text("odd\n")
        (folder / "share/near").symlink_to(folder / "share/word")
        (folder / "share/far").symlink_to(outside / "share")
        (outside / "share/circle").symlink_to(".")
        (folder / "share/nowhere").symlink_to("gone")
        (folder / "share/itself").symlink_to("itself")
        (folder / "share/above").symlink_to(self.farm.folder)
        os.mkfifo(folder / "share/pipe")
        (folder / "sealed").mkdir(0o555)
        status, said = self.attempt("tools", "add", "odd", folder)
        self.assertEqual(status, 0, said)
        for name in "nowhere", "itself", "above", "pipe":
            self.assertIn(f"share/{name} is left out", said)
        job = self.job(
            "greet; cd ${tool:odd}/share; cat odd* far/circle/word; readlink near",
            "cd $HERE\n"
            "stat -c '%a %F' bin/greet share/empty share/twin share/word share/far sealed",
            tools=["odd"], env={"HERE": "${tool:odd}"})
        self.assertEqual(self.output(job).splitlines(), [
            "hello", "odd", "outside", "word", "755 regular file", "600 regular empty file",
            "700 regular file", "644 regular file", "755 directory", "555 directory"])

    def test_tools_come_on_the_path_in_order_even_if_the_job_sets_one(self) -> None:
        first, second = self.tool(self.folder(word="first")), self.tool(self.folder(word="second"))
        self.assertEqual(self.output(self.job("greet", tools=[first, second])), "first\n")
        job = self.job("greet", tools=[second, first], env={"PATH": "/usr/bin:/bin"})
        self.assertEqual(self.output(job), "second\n")

    def test_a_new_version_sends_what_changed_and_only_to_new_builds(self) -> None:
        folder = self.folder(**{f"file{n}": os.urandom(5000).hex() for n in range(300)})
        job = self.job("greet", tools=[self.tool(folder)])
        self.output(job)
        self.assertGreater(self.fetched(job)["bytes"], 1_500_000)
        self.output(job)
        self.assertEqual(self.fetched(job), {"round_trips": 0, "bytes": 0})

        self.farm.cli("queue", "pause")
        queued = self.farm.submit(job)
        (folder / "share/word").write_text("changed\n")
        self.assertIn("version 2", self.attempt("tools", "add", folder.name, folder)[1])
        self.assertIn("version 2", self.attempt("tools", "add", folder.name, folder)[1])
        self.farm.cli("queue", "resume")
        self.assertIn(b"\nhello\n", self.farm.follow(queued).read())
        self.assertEqual(self.output(job), "changed\n")
        self.assertLess(self.fetched(job)["bytes"], 50_000)

    def test_the_next_build_gets_the_tool_as_it_was_added(self) -> None:
        name = self.tool(self.folder(other="other", third="third"))
        job = self.job(
            f"cd ${{tool:{name}}}; greet; cat share/other share/third; ls . share",
            f"cd ${{tool:{name}}}; echo HELLO > share/word; rm share/other; chmod 0 share/third\n"
            "touch share/extra; mv bin moved; ln -s /tmp bin",
            tools=[name])
        self.assertEqual(self.output(job), self.output(job))

    def test_a_tool_counts_against_the_cache_but_runs_even_past_it(self) -> None:
        agent = self.agent("--cache-limit", "100kB")
        name = self.tool(self.folder(**{f"file{n}": os.urandom(50_000).hex() for n in range(30)}))
        job = self.job("greet", tools=[name])
        for _ in range(2):
            self.assertEqual(self.output(job, agent), "hello\n")
        until(lambda: not any((self.farm.folder / agent / "cache/v1/tools").iterdir()), "eviction")
        # Files that were still being checked go a little later.
        until(lambda: bool(self.farm.api(f"agents/{agent}/cache")["bytes"] <= 100_000), "room")

    def test_an_agent_can_be_warmed_with_a_tool(self) -> None:
        agent, job = self.agent(), self.job("greet", tools=[self.tool(self.folder())])
        self.farm.cli("cache", agent, "warm", job)
        until(lambda: bool(self.farm.api(f"agents/{agent}/cache")["whole_jars"] == 3), "the files")
        self.output(job, agent)
        self.assertEqual(self.fetched(job)["bytes"], 0)

    def test_what_is_missing_is_named_by_the_run_and_by_the_doctor(self) -> None:
        folder = self.folder(word=self.fresh("unique"))
        job = self.job("greet", tools=[self.tool(folder)])
        for blob in (self.farm.home / "jars").glob("*.jar"):
            if blob.read_bytes() == (folder / "share/word").read_bytes():
                blob.unlink()
        refusal = self.refusal("run", job)
        self.assertIn(f"cannot fetch share/word of the tool {folder.name}", refusal)
        self.assertIn(f"lost files of the tool {folder.name}", self.attempt("doctor")[1])
        self.tool(folder)
        self.assertIn("unique", self.output(job))

        (listed,) = [tool for tool in self.farm.api("tools") if tool["name"] == folder.name]
        (self.farm.home / "jars" / f"{listed['sha256']}.jar").write_text("damaged")
        self.assertIn(f"lost the tool {folder.name}", self.refusal("run", job))

        self.assertIn(job, self.attempt("tools", "remove", folder.name)[1])
        self.assertIn(f"drover tools add {folder.name}", self.refusal("run", job))
        self.assertIn(f"no tool {folder.name}", self.attempt("doctor")[1])
        self.assertIn("is not a folder", self.refusal("tools", "add", "t", folder / "bin/greet"))

    def test_a_backup_holds_tools_and_mirrors(self) -> None:
        folder, mirror = self.folder(word=self.fresh("saved")), self.mirror(self.upstream())
        job = self.job("greet", tools=[self.tool(folder)], mirrors=[mirror])
        self.farm.cli("backup", self.farm.folder / "backup")
        self.farm.kill_master()
        self.farm.home.rename(self.farm.home.with_name("lost"))
        self.farm.cli("restore", self.farm.folder / "backup")
        self.farm.start_master()
        self.farm.cli("queue", "resume")
        self.assertIn("saved", self.output(job, self.agent()))
        self.assertIn(mirror, [entry["name"] for entry in self.farm.api("mirrors")])

    def test_without_a_master_an_installed_tool_stands_in(self) -> None:
        folder = self.folder()
        file = folder / "job.json"
        steps = [{"sh": "greet; cat ${tool:greet-2}/share/word"}]
        file.write_text(json.dumps({"tools": ["greet-2"], "mirrors": ["central"], "steps": steps}))

        def run(path: str) -> subprocess.CompletedProcess[str]:
            variables = {"HOME": str(folder), "PATH": path}
            return subprocess.run([PROGRAM, "run", file], env=variables, capture_output=True,
                                  text=True)

        self.assertIn("hello\nhello\n", run(f"{folder}/bin:{ENVIRONMENT['PATH']}").stdout)
        self.assertIn("no greet on this machine's PATH", run(ENVIRONMENT["PATH"]).stderr)


main()
