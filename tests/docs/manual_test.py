"""The manual against the program: its tutorial, its job files, its commands and its links."""

import ctypes
import functools
import re
import socket
import subprocess
import textwrap
import unittest
from collections.abc import Iterator
from pathlib import Path

from benchmarks.farm import ENVIRONMENT, PROGRAM, SET_CHILD_SUBREAPER, Farm, end_children, scratch

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PATIENCE = 120


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the text of each fenced block."""
    found = FENCE.findall(page.read_text("utf-8"))
    return [(language, textwrap.dedent(text)) for language, text in found]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(page: Path) -> Iterator[str]:
    """The arguments of each call of drover in a block, between backquotes or in a table."""
    lines = re.findall(r"^    (.*)", prose(page), re.MULTILINE)
    lines += [span.replace("\n", " ") for span in re.findall(r"`([^`]+)`", prose(page))]
    for _, text in blocks(page):
        lines += re.sub(r"\n +\[", " [", text).splitlines()  # A synopsis may go on below.
    for table in re.findall(r"^\| command \| does \|.*\n((?:\|.*\n)+)", prose(page), re.MULTILINE):
        for row in table.splitlines():
            yield from re.findall(r"`([^`]+)`", row.split(" | ")[0])
    call = r"(?:^|[|(&] ?|sudo (?:-u \S+ )?)(?:build/)?drover ([a-z-].*)"
    for line in lines:
        for arguments in re.findall(call, line):
            yield re.split(r"  | -- | [#|&<>]|\)", arguments)[0]


@functools.cache
def help_of(*command: str) -> str:
    return subprocess.check_output([PROGRAM, *command, "--help"], text=True)


def unknown_words(arguments: str) -> list[str]:
    """The commands and options among these that the program's help doesn't list."""
    command: list[str] = []
    for word in arguments.split():
        listing = help_of(*command).partition("\nCommands:\n")[2].partition("\n\n")[0]
        if not listing or not re.fullmatch(r"[a-z]+", word):
            continue  # An operand, an option or its value.
        if word not in re.findall(r"^  (\w+)", listing, re.MULTILINE):
            return [word]
        command.append(word)
    spellings = re.findall(r"^  (-\S+)", help_of(*command), re.MULTILINE)
    options = re.findall(r"(?<![^ \[])--?[a-zA-Z][\w-]*", arguments)
    return [option for option in options if option not in ",".join(spellings).split(",")]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def tutorial_script(folder: Path) -> str:
    """Saves the files that the tutorial shows, and joins its `sh` blocks.

    A `text` block is part of what the commands before it print. Indented commands need other
    machines, and are left out.
    """
    script = ""
    for language, text in blocks(TUTORIAL):
        if language == "sh":
            script += f"{{\n{text}}} > printed\n"
            if text.startswith("drover master"):  # A reader sees it start.
                script += "until drover status; do kill -0 $!; sleep 0.05; done\n"
        elif language == "text":
            script += f"cat printed; grep -qFf - printed <<'END'\n{text}END\n"
        else:
            (folder / text.split()[1]).write_text(text, "utf-8")  # A comment names the file.
    return script


class ManualTest(unittest.TestCase):
    def test_the_tutorial_prints_what_it_says(self) -> None:
        folder = self.enterContext(scratch())
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.addCleanup(end_children)
        http = f"127.0.0.1:{free_port()}"
        script = tutorial_script(folder).replace("127.0.0.1:7380", http)
        self.assertIn("drover agent", script)
        variables = {
            **{name: value for name, value in ENVIRONMENT.items() if not name.startswith("XDG_")},
            "HOME": str(folder),
            "PATH": f"{PROGRAM.parent}:{ENVIRONMENT['PATH']}",
            "DROVER_MASTER_HTTP": http,
            "DROVER_MASTER_CLUSTER": "127.0.0.1:0",
            "DROVER_MASTER_STAGING": str(folder),
        }
        subprocess.run(
            ["bash", "-exc", script], cwd=folder, env=variables, timeout=PATIENCE, check=True
        )

    def test_the_maven_example_runs_by_the_commands_at_its_head(self) -> None:
        example = ROOT / "config/examples/maven.json"
        *setup, run = re.findall(r"^//   drover (.*)", example.read_text("utf-8"), re.MULTILINE)
        self.assertEqual(run, f"run {example.relative_to(ROOT)}")
        self.assertIn("mirrors add central file:///usr/share/maven-repo", setup)  # No network.
        farm = self.enterContext(Farm())
        farm.add_agents(["a1"])
        for command in setup:
            self.assertIn(f"drover {command}", PAGES[0].read_text("utf-8"))
            self.assertIn(f"show {command}", (ROOT / "tools/quickstart").read_text("utf-8"))
            farm.cli(*command.split())
        self.assertIn(b"3 head of cattle arrived.", farm.cli("run", example))
        self.assertGreater(farm.show(("maven", 1))["fetched"]["bytes"], 1_000_000)

    def test_every_whole_job_file_is_valid(self) -> None:
        folder = self.enterContext(scratch())
        files = []
        for page in set(PAGES) - {TUTORIAL}:  # Its jobs are run.
            for index, (language, text) in enumerate(blocks(page)):
                is_answer = '"id":' in text or '"state":' in text
                is_job = re.search(r'^(steps|stages):|"steps":', text, re.M) and not is_answer
                if is_job and language in ("json", "jsonc", "yaml"):
                    files.append(folder / f"{page.stem}-{index}.{language}")
                    files[-1].write_text(text, "utf-8")
        self.assertTrue(files)
        subprocess.run([PROGRAM, "jobs", "check", *files], check=True)

    def test_every_command_and_option_exists(self) -> None:
        self.assertEqual(unknown_words("jobs ad x.json"), ["ad"])
        self.assertEqual(unknown_words("run x -d [--label a]"), ["--label"])
        shown = [(page.name, arguments) for page in PAGES for arguments in commands(page)]
        self.assertIn(("commands.md", "spawn --print-key"), shown)
        self.assertIn(("commands.md", "audit [--limit N]"), shown)
        self.assertEqual([call for call in shown if unknown_words(call[1])], [])

    def test_every_link_leads_somewhere(self) -> None:
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self) -> None:
        for page in PAGES[1:]:
            self.assertIn(f"](docs/{page.name}) |", prose(PAGES[0]))


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # The farm reaps its processes behind Popen's back.
