"""From a webhook to a step, many repositories, and many refs."""

import json
import os
import shutil
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from .farm import Farm
from .measure import cpu_seconds, heading, peak_mib, percentile, require, row, tabulate, until

REPOSITORIES = 1000
REFS = 10_000
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def git(folder: Path, script: str) -> None:
    folder.mkdir(exist_ok=True)
    start = ("[ -e .git ] || git init -qb main --template=; save() { date +%N > file; git add file;"
             " git -c user.name=b -c user.email=b@example.org commit -qm change; }; ")
    subprocess.run(["sh", "-ec", start + script], cwd=folder, check=True)


def push_to_step(farm: Farm, job: str, repository: Path) -> tuple[float, float]:
    """The milliseconds until the checkout's start, and until that of the job's own step."""
    git(repository, "save")
    number = farm.api(f"jobs/{job}")["next_number"]
    request = urllib.request.Request(
        f"{farm.url}/hooks/{job}", b"{}", {"Authorization": f"Bearer {farm.token}"})
    start = time.time()
    DIRECT.open(request).close()
    time.sleep(1)  # Asking meanwhile would take a share of the cores.
    until(lambda: bool(farm.api(f"jobs/{job}")["next_number"] > number), "the build")
    checkout = farm.finish((job, number))["steps"][0]["duration_ms"]
    step = (float(farm.cli("logs", job, number).split(b"at=")[1].split()[0]) - start) * 1000
    return step - checkout, step


def webhook() -> None:
    heading("from a webhook, ms: median, p90", "to the checkout", "to the step")
    step = "date +at=%s.%N"
    with Farm() as farm:
        farm.add_agents(["a"])
        many = (f"seq {REFS} | awk -v c=$(git rev-parse HEAD) '{{print \"create refs/\" ($1 % 2 ? "
                "\"tags\" : \"heads\") \"/r\" $1, c}' | git update-ref --stdin; "
                "git pack-refs --all")
        cases: list[tuple[str, str, dict[str, object]]] = [
            ("the steps in the job", "", {}),
            ("the steps in the repository", "", {"file": "ci.yaml"}),
            (f"{REFS:,} refs", many, {}),
            (f"{REFS:,} refs, and `depth: 1`", many, {"depth": 1})]
        for index, (title, script, keys) in enumerate(cases):
            repository = farm.folder / f"repository{index}"
            git(repository, f"echo 'steps: [sh: {step}]' > ci.yaml; git add .; save; {script}")
            source = keys | {"url": str(repository), "branches": "main", "tags": "*", "poll": "1h"}
            job = farm.add_job(f"job{index}", *([] if "file" in keys else [step]), source=source)
            until(lambda: bool(farm.api(f"jobs/{job}/builds")), "the first build")
            farm.finish((job, 1))
            times = [push_to_step(farm, job, repository) for _ in range(10)]
            row(title, *(f"{statistics.median(each):.0f}, {percentile(each, 0.9):.0f}"
                         for each in zip(*times)))


def cpu_of_children(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def looks(farm: Farm) -> int:
    watchers = json.loads(farm.cli("actors", "--kind", "watcher", "--json"))
    require(not any(each["state"]["trouble"] for each in watchers), "a repository fails")
    return sum(each["state"]["looks"] for each in watchers)


def polling() -> None:
    with Farm() as farm:
        git(farm.folder / "0", "save")
        for index in range(REPOSITORIES):
            if index:
                shutil.copytree(farm.folder / "0", farm.folder / str(index))
            (farm.folder / f"job{index}.json").write_text(json.dumps({
                "steps": [{"sh": "true"}],
                "source": {"url": str(farm.folder / str(index)), "branches": [], "poll": "1m"}}))
        farm.cli("jobs", "add", *farm.folder.glob("job*.json"))
        until(lambda: looks(farm) >= REPOSITORIES, "the first looks")
        pid, seconds = farm.master.pid, 120
        first = looks(farm)
        own, others = cpu_seconds(pid), cpu_of_children(pid)
        time.sleep(seconds)
        own, others = cpu_seconds(pid) - own, cpu_of_children(pid) - others
        tabulate((f"looks at {REPOSITORIES:,} repositories in {seconds} s", looks(farm) - first),
                 ("cores: the master", f"{own / seconds:.3f}"),
                 ("git, at both ends", f"{others / seconds:.3f}"),
                 ("master's peak MiB", f"{peak_mib(pid):.0f}"))


PARTS = {"webhook": webhook, "polling": polling}
