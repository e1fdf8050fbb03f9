"""The limits in docs/limits.md that refuse input, and how to get past each."""

import hashlib
import json
import os
import struct
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import require
from .scale import copy_build
from .trial import CPU_SECONDS, GIB, KIB, MIB, Trial

Attempt = Callable[[Trial, int], str]

STEP = {"sh": "true"}
SOURCE = {"url": "/absent"}
SERVICE = {"name": "a", "image": "a"}
SUBMIT = "POST /api/v1/jobs/waits/builds"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
LONG_PATH = ("a" * 255 + "/") * 12 + "a.jar"
LOOPBACK = ["--http=127.0.0.1:0", "--cluster=127.0.0.1:0"]


@dataclass
class Limit:
    what: str
    most: int
    words: str  # The refusal must have them.
    attempt: Attempt  # Takes an amount. It is tried with most + 1, and then with far.
    far: int | None = None
    prepare: Callable[[Trial, int], object] = lambda trial, amount: None  # Isn't capped or timed.
    cpu_seconds: int = CPU_SECONDS  # The master's.


def names(count: int) -> list[str]:
    return [f"N{number}" for number in range(count)]


def nested(depth: int) -> str:
    return "[" * depth + "]" * depth


def pieces(size: int) -> list[str]:
    """Each is short enough for an argument."""
    return ["a" * min(64 * KIB, size - start) for start in range(0, size, 64 * KIB)]


def variables(size: int) -> dict[str, str]:
    return dict(zip(names(size // KIB), pieces(size)))


def java(**keys: object) -> dict[str, object]:
    return {"steps": [{"java": {"main": "Main", "classpath": ["."]} | keys}]}


def job_text(name: str, text: Callable[[int], str]) -> Attempt:
    return lambda trial, amount: trial.command("jobs", "add", trial.file(name, text(amount)))


def job(keys: Callable[[int], Mapping[str, object]]) -> Attempt:
    return job_text("job.json", lambda amount: json.dumps({"steps": [STEP], **keys(amount)}))


def stage(keys: Callable[[int], Mapping[str, object]]) -> Attempt:
    return job_text("job.json", lambda amount: json.dumps(
        {"stages": [{"name": "a", "steps": [STEP], **keys(amount)}]}))


def source(keys: Callable[[int], Mapping[str, object]]) -> Attempt:
    return job(lambda amount: {"source": SOURCE | dict(keys(amount))})


def service(keys: Callable[[int], Mapping[str, object]]) -> Attempt:
    return job(lambda amount: {"image": "a", "services": [SERVICE | dict(keys(amount))]})


def imported(text: Callable[[int], str]) -> Attempt:
    return lambda trial, amount: trial.command("import", trial.file("source", text(amount)))


def jenkinsfile(block: str, lines: Callable[[int], Iterable[str]]) -> Attempt:
    return imported(lambda amount: "\n".join([
        "pipeline { agent any", block + " {", *lines(amount), "}",
        "stages { stage('a') { steps { sh 'true' } } } }"]))


def add_class_path(trial: Trial, *patterns: str, steps: int = 1) -> str:
    step = {"java": {"classpath": patterns, "main": "Main"}}
    return job(lambda _: {"steps": [step] * steps})(trial, 0)


def class_path(pattern: str) -> Attempt:
    return lambda trial, _: add_class_path(trial, pattern)


def write_jar(path: Path, manifest_size: int = 0) -> None:
    """After what the file holds, as in an executable jar."""
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as jar:
        jar.writestr("META-INF/MANIFEST.MF", b"\n" * manifest_size)


def write_jars(trial: Trial, count: int, prefix: str = "") -> None:
    for name in names(count):
        write_jar(trial.file(f"lib/{prefix}{name}.jar"))


def write_hollow_jar(trial: Trial, directory_size: int) -> None:
    with open(trial.file("a.jar", size=directory_size), "ab") as jar:
        jar.write(struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, directory_size, 0, 0))


def write_classes(trial: Trial, count: int) -> None:
    trial.file("classes/First.class")
    for name in names(count - 1):
        open(f"{trial.folder}/classes/{name}.class", "wb").close()


def upload(trial: Trial, content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()
    status, words = trial.send(f"PUT /api/v1/jars/{digest}", content, {})
    require(status < 300, words)
    return digest


def add_swollen_folder(trial: Trial, size: int) -> None:
    """`jobs add` would refuse it. All its entries are one file, so it takes little disk."""
    with zipfile.ZipFile(trial.file("a.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Rest.class", bytes(size % (16 * MIB)))
        archive.writestr("Main.class", bytes(16 * MIB))
        archive.filelist += archive.filelist[-1:] * (size // (16 * MIB) - 1)
    content = (trial.folder / "a.zip").read_bytes()
    classes = trial.file("classes/Main.class").parent
    trial.farm.add_job("swollen", {"java": {"main": "Main", "classpath": [str(classes)]}})
    definition = trial.farm.api("jobs/swollen")["definition"]
    definition["steps"][0]["java"]["resolved"]["files"][0].update(
        sha256=upload(trial, content), size=len(content))
    status, words = trial.send("PUT /api/v1/jobs/swollen", json.dumps(definition).encode(), {})
    require(status < 300, words)


def stretch_log(trial: Trial, size: int) -> None:
    """With a hole. A search stops only between its pages, which take a second each."""
    trial.run(trial.farm.add_job("long", "seq 100000"), "success")
    with trial.stopped_store() as store:
        os.truncate(trial.farm.home / "builds/long/1.log", 16 * size)
        store.execute("UPDATE attempts SET log_bytes = ? WHERE build IN "
                      "(SELECT id FROM builds WHERE job = 'long')", [16 * size])
        store.execute("DELETE FROM tails")


def master(trial: Trial, *options: object) -> str:
    places = ["--home", trial.folder / "home", "--staging", trial.folder / "staging"]
    return trial.command("master", *places, *LOOPBACK, *options)


def agent(trial: Trial, *options: object) -> str:
    joining = [f"--master={trial.farm.url}", "--token-file", trial.farm.folder / "join.token"]
    return trial.command("agent", "--home", trial.folder / "home", *joining, *options)


def spawn(trial: Trial, **keys: object) -> str:
    return trial.request("POST /api/v1/spawns", json.dumps({"host": trial.farm.http, **keys}))


def add_pool(trial: Trial, *more: object, name: str = "p", most: int = 1, stop: str = ":") -> str:
    return trial.command("pools", "add", name, "--max", most, "--start=:", "--stop", stop, *more)


def add_mirror(trial: Trial, *options: object) -> str:
    return trial.command("mirrors", "add", "m", trial.farm.url, *options)


def fill_pools(trial: Trial, count: int) -> None:
    for name in names(count - 1):
        trial.farm.cli("pools", "add", name, "--max=1", "--start=:", "--stop=:")


def fill_mirrors(trial: Trial, count: int) -> None:
    for name in names(count - 1):
        trial.farm.cli("mirrors", "add", name, trial.farm.url)


def fill_tools(trial: Trial, count: int) -> None:
    trial.farm.cli("tools", "add", "first", trial.file("classes/file").parent)
    with trial.stopped_store() as store:
        store.executemany("INSERT INTO tools SELECT ?1, json_set(current, '$.name', ?1), version, "
                          "files, bytes, added_at FROM tools WHERE name = 'first'",
                          zip(names(count - 2)))


def fill_secrets(trial: Trial, count: int) -> None:
    with trial.stopped_store() as store:
        store.executemany("INSERT INTO secrets VALUES (?, '', 0)", zip(names(count - 1)))


def fill_queue(trial: Trial, name: str, count: int, **keys: object) -> None:
    farm = trial.farm
    farm.submit(farm.add_job(name, "true", labels="nowhere", **keys))
    farm.kill_master()
    copy_build(farm.home / "state.db", name, count)
    farm.start_master()


def ask_for_downloads(trial: Trial, count: int) -> str:
    body = {"path": "/api/v1/status", "name": "file"}
    for _ in range(count - 1):
        trial.farm.api("downloads", body)
    return trial.request("POST /api/v1/downloads", json.dumps(body))


def ask_for_views(trial: Trial, count: int) -> str:
    for _ in range(count - 1):
        trial.farm.api("jobs/waits/builds/1/views", {})
    return trial.request("POST /api/v1/jobs/waits/builds/1/views", "{}")


def multipart(boundary: str) -> dict[str, str]:
    return {"Content-Type": f"multipart/form-data; boundary={boundary}"}


def declare(line: str) -> Attempt:
    return lambda trial, size: trial.request(line, headers={"Content-Length": str(size)})


def chunked(line: str) -> Attempt:
    headers = {"Transfer-Encoding": "chunked"}
    return lambda trial, size: trial.request(line, f"{size:x}\r\n" + " " * size, headers)


def submit(body: Callable[[int], object]) -> Attempt:
    return lambda trial, amount: trial.request(SUBMIT, json.dumps(body(amount)))


def artifacts(script: str) -> Attempt:
    """The script gets the amount for {}, and runs in the folder that is kept."""
    return lambda trial, amount: trial.build(
        f"rm -rf out; mkdir out; cd out; {script.format(amount)}", artifacts=["out"]
    )


def add_tool(trial: Trial, _: int) -> str:
    return trial.command("tools", "add", "tool", trial.folder / "classes")


JOBS = [
    Limit("a job file", MIB, "1 MiB", job_text("job.yaml", lambda n: "#" * n), 64 * MIB),
    Limit("a job file that is a hole", 4 * MIB + 4 * KIB, "1 MiB",
          lambda t, n: t.command("jobs", "add", t.file("job.yaml", size=n)), 1024 * GIB),
    Limit("a settings file", MIB, "1 MiB",
          lambda t, n: master(t, "--config", t.file("settings.yaml", "#" * n)), 64 * MIB),
    *(Limit(f"values in {name}", 250_000, "250000 values",
            job_text(name, lambda n: "[" + "0," * (n - 2) + "0]"), 500_000)
      for name in ("job.json", "job.yaml")),
    *(Limit(f"nesting in {name}", 16, "16 deep", job_text(name, nested), 500_000)
      for name in ("job.json", "job.yaml")),
    Limit("a job's name", 64, "64", job(lambda n: {"name": "a" * n}), 1_000_000),
    Limit("a label expression", 4 * KIB, "4096", job(lambda n: {"labels": "a" * n}), 1_000_000),
    Limit("its nesting", 32, "32 deep", job(lambda n: {"labels": "!" * n + "a"}), 4000),
    Limit("steps", 1000, "1000", job(lambda n: {"steps": [STEP] * n}), 60_000),
    Limit("stages", 1000, "1000", job_text("job.json", lambda n: json.dumps(
        {"stages": [{"name": name, "steps": [STEP]} for name in names(n)]})), 20_000),
    Limit("a matrix", 1000, "1000", job_text("job.json", lambda n: json.dumps(
        {"stages": [{"name": "m", "steps": [STEP], "matrix": {"N": names(n)}}]})), 90_000),
    Limit("finally", 1000, "1000", job(lambda n: {"finally": [STEP] * n}), 60_000),
    Limit("parameters", 4096, "4096",
          job(lambda n: {"parameters": dict.fromkeys(names(n), "")}), 70_000),
    Limit("their bytes", 256 * KIB, "256 KiB",
          job(lambda n: {"parameters": variables(n)}), 1_000_000),
    Limit("env", 4096, "4096", job(lambda n: {"env": dict.fromkeys(names(n), "")}), 70_000),
    Limit("its bytes", 256 * KIB, "256 KiB", job(lambda n: {"env": variables(n)}), 1_000_000),
    Limit("options", 4096, "4096", job(lambda n: java(options=["-ea"] * n)), 100_000),
    Limit("args", 4096, "4096", job(lambda n: java(args=["a"] * n)), 200_000),
    Limit("their bytes", 256 * KIB, "256 KiB", job(lambda n: java(args=pieces(n))), 1_000_000),
    Limit("one argument", 131_071, "131071", job(lambda n: java(args=["a" * n])), 1_000_000),
    Limit("a variable's name", 256, "256", job(lambda n: {"env": {"A" * n: ""}}), 1_000_000),
    Limit("secrets", 100, "100", job(lambda n: {"secrets": names(n)}), 90_000),
    Limit("tools", 32, "32", job(lambda n: {"tools": names(n)}), 90_000),
    Limit("an image", 512, "not the name", job(lambda n: {"image": "a" * n}), 900_000),
    Limit("services", 8, "8", job(lambda n: {
        "image": "a", "services": [{"name": name, "image": "a"} for name in names(n)]}), 9_000),
    Limit("a token's teams", 100, "100 teams", lambda t, n: t.command(
        "tokens", "create", "--role=user", "--teams", ",".join(names(n))), 5_000),
    Limit("mirrors", 16, "16", job(lambda n: {"mirrors": names(n)}), 90_000),
    Limit("after", 100, "100", job(lambda n: {"after": names(n)}), 90_000),
    Limit("artifacts", 100, "100", job(lambda n: {"artifacts": names(n)}), 90_000),
    Limit("a glob", 3 * KIB, "3072", job(lambda n: {"artifacts": ["*" * n]}), 1_000_000),
    Limit("cron", 4 * KIB, "4096", job(lambda n: {"cron": "@daily".ljust(n)}), 1_000_000),
    Limit("cron as a list", 100, "100", job(lambda n: {"cron": ["@daily"] * n}), 90_000),
    Limit("priority", 1000, "1000", job(lambda n: {"priority": -n}), 10**30),
    Limit("retry.lost", 100, "100", job(lambda n: {"retry": {"lost": n}}), 10**30),
    Limit("a duration", 36_500, "36500d", job(lambda n: {"timeout": f"{n}d"}), 10**30),
    Limit("a size", 8192, "8192TiB", job(lambda n: {"log": {"limit": f"{n}TiB"}}), 10**30),
    Limit("a team's name", 64, "64", job(lambda n: {"team": "a" * n}), 1_000_000),
    Limit("a tool's name", 64, "64", job(lambda n: {"tools": ["a" * n]}), 1_000_000),
    Limit("a mirror's name", 64, "64", job(lambda n: {"mirrors": ["a" * n]}), 1_000_000),
    Limit("a service's name", 64, "64", service(lambda n: {"name": "a" * n}), 1_000_000),
    Limit("its command", 100, "100", service(lambda n: {"command": ["a"] * n}), 100_000),
    Limit("tests", 100, "100", job(lambda n: {"tests": names(n)}), 90_000),
    Limit("retry.failure", 100, "100", job(lambda n: {"retry": {"failure": n}}), 10**30),
    Limit("a description", 16 * KIB, "16 KiB", job(lambda n: {"description": "a" * n}), 1_000_000),
    Limit("choices", 1000, "1000",
          job(lambda n: {"parameters": {"A": {"choices": names(n)}}}), 90_000),
    Limit("a step's name", 128, "128",
          job(lambda n: {"steps": [STEP | {"name": "a" * n}]}), 1_000_000),
    Limit("a lock", 128, "128", job(lambda n: {"lock": "a" * n}), 1_000_000),
    Limit("a repository's URL", 2 * KIB, "2048",
          source(lambda n: {"url": "/".ljust(n, "a")}), 1_000_000),
    Limit("branches", 100, "100", source(lambda n: {"branches": names(n)}), 90_000),
    Limit("tags", 100, "100", source(lambda n: {"tags": names(n)}), 90_000),
    Limit("trusted", 100, "100", source(lambda n: {"trusted": names(n)}), 90_000),
    Limit("locks", 100, "100", source(lambda n: {"locks": names(n)}), 90_000),
    Limit("notify", 20, "20", job(lambda n: {"notify": [{"email": "a@example.org"}] * n}), 20_000),
    Limit("a mail's addresses", 50, "50",
          job(lambda n: {"notify": {"email": [f"{a}@example.org" for a in names(n)]}}), 20_000),
]

STAGES = [
    Limit("a stage's name", 128, "128", stage(lambda n: {"name": "a" * n}), 1_000_000),
    Limit("an approval", 16 * KIB, "16 KiB", stage(lambda n: {"approval": "a" * n}), 1_000_000),
    Limit("a matrix's value", 128, "128", stage(lambda n: {"matrix": {"A": "a" * n}}), 1_000_000),
    Limit("its variables", 16, "16",
          stage(lambda n: {"matrix": dict.fromkeys(names(n), "a")}), 10_000),
    Limit("its combinations", 10_000, "10000 combinations",  # 10,001 is 73 times 137.
          stage(lambda n: {"matrix": {"A": names(73), "B": names(n // 73)}}), 73_000),
    Limit("a condition", 4 * KIB, "4096", stage(lambda n: {"when": "A" * n}), 1_000_000),
    Limit("its nesting", 32, "32 levels", stage(lambda n: {"when": "!" * n + "true"}), 4000),
    Limit("outputs", 256, "256", stage(lambda n: {"outputs": names(n)}), 90_000),
]

CLASSES = [
    Limit("a class path", 10_000, "10000", class_path("lib/*.jar"), prepare=write_jars),
    Limit("a path in it", 3 * KIB, "3072", class_path(LONG_PATH),
          prepare=lambda t, _: write_jar(t.file(LONG_PATH))),
    Limit("a job with its class paths", 4 * MIB, "4 MiB",
          lambda t, n: add_class_path(t, "lib/*.jar", steps=n // (1000 * 400)),
          prepare=lambda t, _: write_jars(t, 1000, "a" * 200)),
    Limit("a jar", 2 * GIB, "2 GiB", class_path("a.jar"), 1024 * GIB,
          lambda t, n: write_jar(t.file("a.jar", size=n))),
    Limit("its directory", 128 * MIB, "128 MiB", class_path("a.jar"), 256 * MIB, write_hollow_jar),
    Limit("its manifest", 16 * MIB, "16 MiB", class_path("a.jar"), 256 * MIB,
          lambda t, n: write_jar(t.file("a.jar"), n)),
    Limit("a class folder", 2 * GIB, "2 GiB", class_path("classes"), 1024 * GIB,
          lambda t, n: t.file("classes/Main.class", size=n)),
    Limit("its files", 200_000, "200,000", class_path("classes"), prepare=write_classes),
    Limit("a tool's entries", 100_000, "100000", add_tool, prepare=write_classes),
    Limit("a tool's file", 2 * GIB, "2 GiB", add_tool, 1024 * GIB,
          lambda t, n: t.file("classes/Main.class", size=n)),
    Limit("a mirror's URL", 2 * KIB, "2048",
          lambda t, n: t.command("mirrors", "add", "m", "http://127.0.0.1/".ljust(n, "a")), 60_000),
    Limit("a class folder, unpacked", 8 * GIB, "8 GiB", lambda t, _: t.run("swollen"),
          prepare=add_swollen_folder),
    Limit("a path in a tool", 3 * KIB, "3072", add_tool,
          prepare=lambda t, n: t.file("classes/" + LONG_PATH[1:n + 1])),
    Limit("a tool's listing", 32 * MIB, "32 MiB", lambda t, n: t.request(
        "PUT /api/v1/tools/tool", json.dumps({"listing": upload(t, bytes(n))}))),
    Limit("tools", 1000, "1000 tools", add_tool, prepare=fill_tools),
    Limit("a mirror's teams", 100, "100 teams",
          lambda t, n: add_mirror(t, "--teams", ",".join(names(n))), 5_000),
    Limit("mirrors", 32, "32 mirrors", lambda t, _: add_mirror(t), prepare=fill_mirrors),
]

FARM = [
    Limit("an agent's name", 64, "64", lambda t, n: agent(t, "--name", "a" * n), 100_000),
    Limit("a label", 64, "64", lambda t, n: agent(t, "--labels", "a" * n), 100_000),
    Limit("labels", 1000, "1000", lambda t, n: agent(t, "--labels", ",".join(names(n))), 15_000),
    Limit("executors", 1000, "1000", lambda t, n: agent(t, "--executors", n), 10**9),
    Limit("--local-agents", 256, "256", lambda t, n: master(t, "--local-agents", n), 10**9),
    Limit("SSH options", 100, "100 options", lambda t, n: spawn(t, options=["a"] * n), 10_000),
    Limit("host keys", 100, "100 host keys", lambda t, n: spawn(t, host_keys=["a"] * n), 10_000),
    Limit("one SSH option", 4 * KIB, "4096", lambda t, n: spawn(t, options=["a" * n]), 60_000),
    Limit("a list in a settings file", 1000, "1000",
          lambda t, n: agent(t, "--config", t.file("a.json", json.dumps({"labels": names(n)}))),
          90_000),
    Limit("a token's name", 64, "64",
          lambda t, n: t.command("tokens", "create", "--role=user", "--name", "a" * n), 60_000),
    Limit("a token file", 64 * KIB, "64 KiB",
          lambda t, n: t.command("status", "--token-file", t.file("token", "a" * n)), 64 * MIB),
    Limit("a console's line", MIB, "1 MiB",
          lambda t, n: t.command("console", given=t.file("line", size=n)), 1024 * GIB),
    Limit("a secret", 64 * KIB, "64 KiB",
          lambda t, n: t.command("secrets", "set", "A", given=t.file("value", "a" * n)), 64 * MIB),
    Limit("an agent's teams", 100, "100 teams", lambda t, n: t.command(
        "agents", "reserve", "a", "--teams", ",".join(names(n))), 5_000),
    Limit("a pool's name", 55, "55", lambda t, n: add_pool(t, name="a" * n)),
    Limit("its machines", 1000, "1000", lambda t, n: add_pool(t, most=n), 10**9),
    Limit("its command", 16 * KIB, "16384", lambda t, n: add_pool(t, stop=":".ljust(n)), 60_000),
    Limit("its teams", 100, "100 teams",
          lambda t, n: add_pool(t, "--teams", ",".join(names(n))), 5_000),
    Limit("pools", 100, "100 pools", lambda t, _: add_pool(t), prepare=fill_pools),
    Limit("a list of masters", 4 * KIB, "4 KiB", lambda t, n: t.command(
        "status", "--url", f"{t.farm.url},{t.farm.url}/".ljust(n, "a")), 100_000),
    Limit("secrets", 10_000, "10000 secrets",
          lambda t, _: t.request("PUT /api/v1/secrets/A", "a value"), prepare=fill_secrets),
    Limit("the queue", 100_000, "100000 builds", lambda t, _: t.command("run", "-d", "many"),
          prepare=lambda t, n: fill_queue(t, "many", n - 1)),
]

BUILDS = [
    Limit("a log", MIB, "1 MiB",
          lambda t, n: t.build(f"head -c {n} /dev/zero", log={"limit": "1MiB"}), 1024 * GIB),
    Limit("artifacts", 32 * GIB, "32 GiB", artifacts("truncate -s {} hole"), 1024 * GIB),
    Limit("their number", 100_000, "100000 files", artifacts("seq {} | xargs touch")),
    Limit("their paths", 16 * MIB, "16 MiB",
          artifacts("seq -f %0252.0f $(({} / 256 + 1)) | xargs touch")),
    Limit("test reports", 100_000, "100000 test reports", lambda t, n: t.build(
        f"rm -rf out; mkdir out; cd out; seq {n} | xargs touch", "unstable", tests=["out/*"])),
    Limit("the slowest tests", 1000, "1000",
          lambda t, n: t.command("tests", "waits", "--slowest", n), 10**18),
    Limit("the builds for grep", 1000, "1000",
          lambda t, n: t.command("grep", "a", "--builds", n), 10**18),
    Limit("a log for grep", GIB, "only the first GiB",
          lambda t, _: t.command("grep", "absent", "long"), prepare=stretch_log, cpu_seconds=30),
]

HTTP = [
    Limit("the URL", 32 * KIB, "32768", lambda t, n: t.request("GET /" + "a" * n), 16 * MIB),
    Limit("the headers", 32 * KIB, "32768",
          lambda t, n: t.request("GET /", headers={"A": "a" * n}), 16 * MIB),
    Limit("a submission", 8 * MIB, "8 MiB", declare(SUBMIT), 1024 * GIB),
    Limit("a definition", 8 * MIB, "8 MiB", chunked("PUT /api/v1/jobs/a"), 64 * MIB),
    Limit("a list of jars", 8 * MIB, "8 MiB", chunked("POST /api/v1/jars/missing"), 64 * MIB),
    Limit("a jar", 2 * GIB, "2 GiB", declare("PUT /api/v1/jars/" + "0" * 64), 1024 * GIB),
    Limit("any other body", 64 * KIB, "64 KiB", chunked("POST /api/v1/tokens"), 64 * MIB),
    Limit("JSON's nesting", 32, "32 levels", lambda t, n: t.request(SUBMIT, nested(n)), 4 * MIB),
    Limit("its values", 300_000, "300000 values", submit(lambda n: {"job": [""] * n}), 2_000_000),
    Limit("a definition's steps, with room for a checkout", 1001, "1001",
          submit(lambda n: {"job": {"format": 1, "name": "waits", "steps": [STEP] * n}}), 100_000),
    Limit("a build's labels", 4 * KIB, "4096", submit(lambda n: {"labels": "a" * n}), 8_000_000),
    Limit("a build's parameter", 131_071, "131071",
          submit(lambda n: {"parameters": {"A": "a" * n}}), 8_000_000),
    Limit("an Idempotency-Key", 256, "256 bytes",
          lambda t, n: t.request(SUBMIT, headers={"Idempotency-Key": "a" * n}), 30_000),
    Limit("a page of builds", 1000, "1000",
          lambda t, n: t.request(f"GET /api/v1/builds?limit={n}"), 10**18),
    Limit("a page of the audit log", 1000, "1000",
          lambda t, n: t.request(f"GET /api/v1/audit?limit={n}"), 10**18),
    Limit("a download's path", 4 * KIB, "4096",
          lambda t, n: t.request("POST /api/v1/downloads", json.dumps({"path": "a" * n})), 60_000),
    Limit("download URLs", 64, "64 such links", ask_for_downloads),
    Limit("views", 1000, "1000 such links", ask_for_views),
    Limit("a pack's files", 250, "250", lambda t, n: t.request(
        "PUT /api/v1/jars", f"{hashlib.sha256().hexdigest()} 0\n" * n), 100_000),
    Limit("its bytes", 64 * MIB, "64 MiB", declare("PUT /api/v1/jars"), 1024 * GIB),
    Limit("a body for signing in", 16 * KIB, "16 KiB", chunked("POST /api/v1/session"), 64 * MIB),
    Limit("a webhook", 32 * MIB, "32 MiB", declare("POST /hooks/waits"), 1024 * GIB),
]

JENKINS = [
    Limit("a form", MIB, "1 MiB",
          lambda t, n: t.request("POST /job/waits/build", "a" * n, FORM), 64 * MIB),
    Limit("its JSON's nesting", 32, "32 levels",
          lambda t, n: t.request("POST /job/waits/build", "json=" + nested(n), FORM), 500_000),
    Limit("its boundary", 70, "70 bytes",
          lambda t, n: t.request("POST /job/waits/build", "a", multipart("a" * n)), 30_000),
    Limit("tree's nesting", 64, "64 deep",
          lambda t, n: t.request("GET /api/json?tree=" + "a[" * (n - 1) + "a" + "]" * (n - 1)),
          10_000),
    Limit("an answer", 64 * MIB, "64 MiB", lambda t, _: t.request("GET /queue/api/json"),
          prepare=lambda t, _: fill_queue(t, "large", 2000, parameters=variables(250 * KIB))),
]

IMPORT = [
    Limit("a Jenkinsfile", MIB, "1 MiB", imported(lambda n: " " * n), 64 * MIB),
    Limit("its nesting", 64, "64 levels", imported(lambda n: "(" * n), 1_000_000),
    Limit("a config.xml's nesting", 64, "64 levels", imported(lambda n: "<a>" * n), 300_000),
    Limit("variables", 1000, "1000 variables",
          jenkinsfile("environment", lambda n: (f"{name} = 'a'" for name in names(n)))),
    Limit("parameters", 1000, "too many parameters",
          jenkinsfile("parameters", lambda n: (f"string(name: '{name}')" for name in names(n)))),
    Limit("expanded text", 32 * MIB, "too large", jenkinsfile("environment", lambda n: [
        f"A = '{'a' * 64 * KIB}'", *(f'{name} = "$A"' for name in names(n // (64 * KIB)))]), GIB),
]

GROUPS: Mapping[str, Sequence[Limit]] = {
    "job files": JOBS,
    "stages": STAGES,
    "classes": CLASSES,
    "the farm": FARM,
    "logs and artifacts": BUILDS,
    "HTTP": HTTP,
    "Jenkins's API": JENKINS,
    "importing": IMPORT,
}
