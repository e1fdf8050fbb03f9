"""What stages, their inputs and their test reports cost."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from .artifacts import peak_until_gone
from .farm import Farm
from .measure import cpu_seconds, heading, peak_mib, require, row, tabulate, timed, until

Stages = list[dict[str, object]]


def stage(name: str, script: str = "true", **keys: object) -> dict[str, object]:
    return {"name": name, "steps": [{"sh": script}], **keys}


def chain(count: int) -> Stages:
    """Each stage is on the other agent, and hands a value on."""
    script = 'echo "LAST=$STAGE_NAME" >"$STAGE_OUTPUT"'
    return [stage(f"s{n}", script, labels="ab"[n % 2], outputs=["LAST"]) for n in range(count)]


def two_matrices(count: int) -> Stages:
    """Each stage of the second needs all of the first."""
    return [stage(name, matrix={"N": list(range(count // 2))}) for name in ("first", "second")]


def hand_over() -> None:
    count, rounds = 100, 5
    with Farm() as farm:
        farm.add_agents(["a", "b"])
        farm.add_job("values", stages=chain(count))
        farm.add_job("files", stages=[
            stage(f"s{n}", f"echo {n} >file", labels="ab"[n % 2], artifacts=["file"],
                  inputs=[f"s{n - 1}"] if n else [])
            for n in range(count)
        ])
        work: dict[str, Callable[[], object]] = {
            "`drover run -- true`": lambda: [farm.cli("run", "--", "true") for _ in range(count)],
            "a stage that hands on a value": lambda: farm.cli("run", "values"),
            "one that hands on a file": lambda: farm.cli("run", "files"),
        }
        times = [[timed(each) * 1000 / count for each in work.values()] for _ in range(rounds)]
        tabulate(*((f"{title}, ms", f"{statistics.median(column):.1f}")
                   for title, column in zip(work, zip(*times))))


def graph() -> None:
    heading("graph", "stages", "master's CPU for each, ms", "time for each, ms",
            "master's peak MiB")
    for title, stages_of in ("a chain", chain), ("two matrices", two_matrices):
        for count in 100, 1000:
            with Farm() as farm:
                farm.add_agents(["a", "b"], "--executors", "2")
                job = farm.add_job("graph", stages=stages_of(count))
                before, start = cpu_seconds(farm.master.pid), time.monotonic()
                for _ in range(3000 // count):
                    farm.cli("run", job)
                cpu, took = cpu_seconds(farm.master.pid) - before, time.monotonic() - start
                row(title, count, f"{cpu / 3:.2f}", f"{took / 3:.1f}",
                    f"{peak_mib(farm.master.pid):.0f}")


def large_file() -> None:
    """From the end of one stage's step to the start of the next one's."""
    heading("1 GB", "s", "fetched, MB")
    with Farm() as farm:
        farm.add_agents(["a", "b"])
        large, copy, marks = (farm.folder / name for name in ("large", "copy", "marks"))
        for title, script in ("`cp`", "true"), ("`cp` and `sync`", f"sync {copy}"):
            subprocess.run(f"head -c 1G /dev/urandom >{large}; sync -f {large}", shell=True)
            took = timed(lambda: subprocess.run(f"cp {large} {copy}; {script}", shell=True))
            row(title, f"{took:.1f}", "")
            copy.unlink()
        row("SHA-256 of it", "%.1f" % timed(lambda: subprocess.check_output(
            ["openssl", "sha256", large])), "")
        mark = f"date +%s.%N >>{marks}"
        for title, taker in ("to the same agent", "a"), ("to another agent", "b"):
            make = f"head -c 1G /dev/urandom >{large}; ln -f {large} large; sync -f .; {mark}"
            record = farm.finish(farm.submit(farm.add_job(taker, stages=[
                stage("make", make, labels="a", artifacts=["large"]),
                stage("take", f"{mark}; cmp large {large}", labels=taker, clean=True),
            ])))
            start, end = map(float, marks.read_text().split()[-2:])
            row(title, f"{end - start:.1f}", record["fetched"]["bytes"] // 10**6)


def write_report(file: Path, count: int) -> None:
    """One case in a hundred has failed."""
    failure = '<failure message="expected 1 but was 2">%s</failure>' % ("at a.B.c(B.java:1)\n" * 20)
    with file.open("w") as report:
        report.write('<testsuite name="suite">\n')
        for n in range(count):
            report.write(f'<testcase classname="org.example.Class{n // 50}Test" name="case{n}" '
                         f'time="0.0{n % 97}">{failure * (n % 100 == 0)}</testcase>\n')
        report.write("</testsuite>\n")


def tests() -> None:
    heading("test cases", "last step to result, s", "`drover tests --json`, s",
            "peak MiB: master, agent, keeper")
    for count in 100, 200_000, 1_000_000:
        with Farm() as farm:
            (agent,) = farm.add_agents(["a"])
            report, made, go = (farm.folder / name for name in ("report", "made", "go"))
            write_report(report, count)
            script = f"cp {report} r.xml; echo $PPID >{made}; until [ -e {go} ]; do sleep .01; done"
            build = farm.submit(farm.add_job("tested", script, tests=["*.xml"]))
            keeper = int(until(lambda: made.read_text() if made.exists() else None, "the step"))
            start = time.monotonic()
            go.touch()
            keeper_mib = peak_until_gone(keeper)
            farm.follow(build).read()
            took = time.monotonic() - start
            require(farm.show(build)["tests"]["total"] == count, "cases are missing")
            listing = timed(lambda: farm.cli("tests", "tested", "--json"))
            row(f"{count:,}", f"{took:.2f}", f"{listing:.2f}",
                f"{peak_mib(farm.master.pid):.0f}, {peak_mib(agent.pid):.0f}, {keeper_mib:.0f}")


PARTS = {"hand-over": hand_over, "graph": graph, "large-file": large_file, "tests": tests}
