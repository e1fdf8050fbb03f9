"""The recipes and the README's pipeline, as their pages have them, on tiny real projects."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import unittest
import urllib.request
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.farm import ENVIRONMENT, PROGRAM, Build, Process
from benchmarks.measure import until
from farm_case import main
from manual_test import FENCE, PATIENCE, ROOT, blocks, free_port
from pipeline_case import Keys, PipelineCase, key, results, stages, wait

CONDA = Path(os.environ["CONDA_TOOLS"])
GITEA = CONDA / "bin/gitea"
GRADLE = max(CONDA.glob("share/gradle-*"), default=None)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PASSWORD = "only-for-tests"
DEPLOY_KEY = "key-to-the-stable"

# The agents inherit these, so that npm asks no registry and the short-lived JVMs waste no time.
ENVIRONMENT.update(npm_config_offline="true", npm_config_audit="false",
                   npm_config_update_notifier="false",
                   JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")

PLUGINS = {"compiler": "3.10.1", "resources": "3.3.0", "jar": "3.3.0", "surefire": "2.22.3"}
JAVA = {
    "src/main/java/Herd.java": "public class Herd { static int size() { return 3; } }",
    "src/test/java/HerdTest.java": """
        import org.junit.*;
        public class HerdTest {
          @Test public void counts() { Assert.assertEquals(3, Herd.size()); }
          @Test @Ignore public void later() {}
        }""",
}
MAVEN_PROJECT = JAVA | {"pom.xml": """
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>herd</artifactId><version>1</version>
      <properties>
        <maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target>
      </properties>
      <dependencies><dependency>
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>
      </dependency></dependencies>
      <build><plugins>%s</plugins></build>
    </project>""" % "".join(
    f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
    for name, version in PLUGINS.items())}
GRADLE_PROJECT = JAVA | {
    "settings.gradle": "rootProject.name = 'herd'",
    "build.gradle": """
        plugins { id 'java'; id 'herd' version '1' apply false }
        repositories { maven { url = 'https://127.0.0.1:1/' } }
        dependencies { testImplementation 'junit:junit:4.13.2' }""",
}
NODE_PROJECT = {
    "package.json": json.dumps({"name": "website", "dependencies": {"herd": "file:herd"},
                                "scripts": {"build": "mkdir dist && cp index.js dist"}}),
    "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {
        "": {"dependencies": {"herd": "file:herd"}}, "herd": {"version": "1.0.0"},
        "node_modules/herd": {"resolved": "herd", "link": True}}}),
    "herd/package.json": json.dumps({"name": "herd", "version": "1.0.0"}),
    "herd/index.js": "exports.size = 3;",
    "index.js": "module.exports = require('herd');",
    "test/herd.js": """
        const {test} = require('node:test');
        test('counts', () => require('node:assert').equal(require('..').size, 3));
        test('later', {skip: true});""",
}
CMAKE_PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(engine CXX)
        enable_testing()
        add_executable(engine main.cpp)
        add_test(NAME runs COMMAND engine)""",
    "main.cpp": "#include <cassert>\nint main() { assert(false); }",  # Only Debug has assertions.
}


def recipe(heading: str) -> list[str]:
    """The text of each fenced block in that section."""
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    section = page.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    return [text for _, text in FENCE.findall(section)]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RecipeCase(PipelineCase):
    def setUp(self) -> None:
        super().setUp()
        self.places = {"https://git.example.org/shop": str(self.folder),
                       "https://maven.example.org/maven2": "file:///usr/share/maven-repo"}

    def local(self, block: str) -> str:
        for shown, own in self.places.items():
            block = block.replace(shown, own)
        self.assertNotIn("example.org", block)
        return block

    def save(self, block: str) -> None:
        """A comment names the file."""
        (self.folder / block.split()[1]).write_text(self.local(block), "utf-8")

    def type(self, block: str, machine: Path | None = None) -> str:
        """Returns what it prints. A `machine` is the home of a user who has no settings."""
        variables = {name: value for name, value in ENVIRONMENT.items() if "XDG_" not in name}
        variables["PATH"] = f"{PROGRAM.parent}:{variables['PATH']}"
        if machine:
            variables |= {"HOME": str(machine), "DROVER_MASTER_STAGING": str(self.farm.staging)}
        else:
            variables["DROVER_HOME"] = str(self.farm.home)
        printed = self.folder / "printed"
        printed.unlink(missing_ok=True)
        with printed.open("ab") as output:  # A pipe would wait for what goes on in the background.
            done = subprocess.run(["bash", "-ec", self.local(block)], cwd=machine or self.folder,
                                  env=variables, stdin=subprocess.DEVNULL, stdout=output,
                                  stderr=output, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, block + printed.read_text())
        return printed.read_text()

    def push(self, job: str, files: Mapping[str, str], branch: str = "main") -> None:
        repository = self.folder / f"{job}.git"
        for name, text in files.items():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            (repository / name).write_text(text)
            (repository / name).chmod(0o755 if text.startswith("#!") else 0o644)
        script = (f"git init -qb main; git checkout -qB {branch}; git add -A; "
                  "git -c user.name=t -c user.email=t@example.org commit -qm change")
        subprocess.run(["sh", "-ec", script], cwd=repository, check=True, capture_output=True)

    def push_again(self, job: str, files: Mapping[str, str], branch: str = "main") -> Build:
        """Calls the webhook, to save waiting for the next poll."""
        number = len(list(self.farm.builds(job))) + 1
        self.push(job, files, branch)
        DIRECT.open(urllib.request.Request(
            f"{self.farm.url}/hooks/{job}", b"{}", {"Authorization": f"Bearer {self.farm.token}"}))
        return self.started(job, number)

    def started(self, job: str, number: int = 1) -> Build:
        wait(lambda: len(list(self.farm.builds(job))) >= number, f"build {number} of {job}")
        return job, number

    def end(self, build: Build) -> Keys:
        """A JVM on a busy machine takes longer than the other pipelines' tests wait."""
        until(lambda: bool(self.farm.show(build)["state"] == "finished"), "the end", PATIENCE)
        return super().end(build)

    def cases(self, build: Build, *options: str) -> list[tuple[str, str]]:
        listed = self.json("tests", *build, *options)["cases"]
        return sorted((case["name"], case["result"]) for case in listed)

    def artifacts(self, build: Build) -> list[str]:
        return [file["path"] for file in self.json("artifacts", *build)]


class Building(RecipeCase):
    def test_maven(self) -> None:
        job, setup, afterwards = recipe("Building with Maven")
        self.push("service", MAVEN_PROJECT)
        self.save(job)
        self.type(setup)
        build = key(self.succeed(self.started("service")))
        self.assertEqual(self.cases(build), [("counts", "passed"), ("later", "skipped")])
        self.assertIn("HerdTest", self.type(afterwards))
        with zipfile.ZipFile(self.folder / "out/target/herd-1.jar") as jar:
            self.assertIn("Herd.class", jar.namelist())

    @unittest.skipUnless(GRADLE, "there is no Gradle; it needs micromamba")
    def test_gradle(self) -> None:
        plugin = self.folder / "portal/herd/herd.gradle.plugin/1/herd.gradle.plugin-1"
        plugin.parent.mkdir(parents=True)
        Path(f"{plugin}.pom").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>herd</groupId>"
            "<artifactId>herd.gradle.plugin</artifactId><version>1</version></project>")
        with zipfile.ZipFile(f"{plugin}.jar", "w") as jar:
            jar.writestr("META-INF/gradle-plugins/herd.properties", "implementation-class=Herd")
        self.places |= {"/opt/gradle": str(GRADLE),
                        "https://plugins.example.org/m2": (self.folder / "portal").as_uri()}
        job, setup = recipe("Building with Gradle")
        self.push("billing", GRADLE_PROJECT)
        self.save(job)
        self.type(setup)
        build = key(self.succeed(self.started("billing")))
        self.assertEqual(self.cases(build), [("counts", "passed"), ("later", "skipped")])
        self.assertEqual(self.artifacts(build), ["build/libs/herd.jar"])

    @unittest.skipUnless(shutil.which("npm"), "there is no npm")
    def test_node(self) -> None:
        job, setup = recipe("Building a Node project")
        self.push("website", NODE_PROJECT)
        self.save(job)
        self.type(setup)
        build = key(self.succeed(self.started("website")))
        self.assertEqual(self.cases(build), [("counts", "passed"), ("later", "skipped")])
        self.assertEqual(self.artifacts(build), ["dist/index.js"])

        broken = self.push_again("website", {"herd/index.js": "exports.size = 2;"})
        self.assertEqual(self.end(broken)["result"], "failure")
        self.assertEqual(self.cases(broken), [("counts", "failed"), ("later", "skipped")])

    def test_cmake(self) -> None:
        debug, release = "build[TYPE=Debug]", "build[TYPE=Release]"
        job, setup = recipe("Building a C++ project")
        self.push("engine", CMAKE_PROJECT)
        self.save(job)
        self.type(setup)
        build = self.started("engine")
        self.assertEqual(results(self.end(build)), {debug: "failure", release: "success"})
        self.assertEqual(self.cases(build, "--stage", debug), [("runs", "failed")])
        self.assertEqual(self.cases(build, "--stage", release), [("runs", "passed")])


class Deploying(RecipeCase):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "deploy.key").write_text(f"{DEPLOY_KEY}\n")

    def test_main_is_deployed_once_approved_and_one_build_at_a_time(self) -> None:
        job, setup, approve, _ = recipe("Deploying")
        self.push("payments", {
            "Makefile": "check:\n\ttest ! -e broken\n"
                        ".PHONY: dist\ndist:\n\tmkdir -p dist; echo $$BUILD_NUMBER > dist/app\n",
            "deploy": f"#!/bin/sh\n{self.gate()}\n{self.note('$(cat $1/app) $DEPLOY_KEY')}\n"})
        self.save(job)
        self.type(setup)
        first = self.started("payments")
        self.assertIn("Deploy build 1 to production?", self.asks(first, "deploy")["why"])
        second = self.push_again("payments", {"news": ""})
        self.asks(second, "deploy")

        builder = self.now(first, "build")["agent"]
        self.drover("agents", "drain", builder)
        self.addCleanup(self.drover, "agents", "resume", builder)
        self.assertFalse((self.folder / "gate.pid").exists())
        self.type(approve)
        self.arrival()
        self.drover("approve", *second, "deploy")
        self.reach(second, "deploy", "queued", 'the lock "production"')
        self.open()
        self.assertNotEqual(stages(self.succeed(first))["deploy"]["agent"], builder)
        self.succeed(second)
        self.assertEqual(self.notes(), [f"1 {DEPLOY_KEY}", f"2 {DEPLOY_KEY}"])

        topic = self.succeed(self.push_again("payments", {"idea": ""}, "topic"))
        self.assertEqual(results(topic), {"build": "success", "deploy": "skipped"})
        broken = self.end(self.push_again("payments", {"broken": ""}))
        self.assertEqual(results(broken), {"build": "failure", "deploy": "skipped"})

    def test_the_readmes_pipeline(self) -> None:
        (_, pipeline), = blocks(ROOT / "README.md")
        script = f"#!/bin/sh\n{self.note('$(jar tf $1 | grep Herd) $DEPLOY_KEY')}\n"
        self.push("orders", MAVEN_PROJECT | {pipeline.split()[1]: pipeline, "deploy": script})
        self.save(recipe("Deploying")[-1])
        for setup in recipe("Building with Maven")[1], recipe("Deploying")[1]:
            self.type(re.sub(r"drover jobs add .*", "", setup))
        self.drover("jobs", "add", self.folder / "orders.yaml")
        build = self.started("orders")
        until(lambda: bool(self.farm.show(build).get("stages"))
              and self.now(build, "build")["state"] == "finished", "Maven", PATIENCE)
        self.asks(build, "deploy")
        self.assertEqual(self.cases(build), [("counts", "passed"), ("later", "skipped")])
        self.assertEqual(self.notes(), [])
        self.drover("approve", *build, "deploy")
        self.succeed(build)
        self.assertEqual(self.artifacts(build), ["target/herd-1.jar"])
        self.assertEqual(self.notes(), [f"Herd.class {DEPLOY_KEY}"])


@unittest.skipUnless(GITEA.exists(), "there is no Gitea")
class PullRequests(RecipeCase):
    def setUp(self) -> None:
        super().setUp()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.places = {"https://git.example.org": self.url}
        settings = self.folder / "app.ini"
        settings.write_text(
            f"WORK_PATH = {self.folder}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n"
            f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {self.url}/\n"
            "OFFLINE_MODE = true\nDISABLE_SSH = true\n"
            "[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n"
            "[webhook]\nALLOWED_HOST_LIST = loopback\n[cron]\nENABLED = false\n"
            "[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n")
        gitea = [str(GITEA), "--config", str(settings)]
        variables = {"HOME": str(self.folder)}
        user = ["admin", "user", "create", "--username", "shop", "--password", PASSWORD,
                "--email", "shop@example.org", "--must-change-password=false"]
        for words in ["migrate"], user:
            subprocess.run(gitea + words, check=True, capture_output=True,
                           env=ENVIRONMENT | variables)
        self.farm.launch("gitea", [*gitea, "web"], variables)
        until(lambda: is_listening(port), "Gitea", PATIENCE)

    def gitea(self, path: str, **body: object) -> Any:
        login = base64.b64encode(f"shop:{PASSWORD}".encode()).decode()
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path}", json.dumps(body).encode() if body else None,
            {"Authorization": f"Basic {login}", "Content-Type": "application/json"})
        return json.load(DIRECT.open(request))

    def add_file(self, path: str, text: str, **where: str) -> str:
        made = self.gitea(f"repos/shop/catalog/contents/{path}",
                          content=base64.b64encode(text.encode()).decode(), **where)
        return str(made["commit"]["sha"])

    def test_a_pull_request_is_built_as_merged_and_gets_its_status(self) -> None:
        self.gitea("user/repos", name="catalog", auto_init=True, default_branch="main",
                   private=True)
        offered = self.add_file("offer", "from the pull request\n", new_branch="topic")
        self.add_file("Makefile", "check:\n\tcat offer || true\n")  # Only a merge has both files.
        token = self.gitea("users/shop/tokens", name="drover", scopes=["write:repository"])
        (self.folder / "forge.token").write_text(token["sha1"] + "\n")
        job, setup = recipe("Building pull requests")
        self.save(job)
        self.type(setup)
        self.succeed(self.started("catalog"))

        hook = {"url": f"{self.farm.url}/hooks/catalog", "content_type": "json",
                "secret": (self.folder / "hook.secret").read_text().strip()}
        self.gitea("repos/shop/catalog/hooks", type="gitea", active=True,
                   events=["push", "pull_request"], config=hook)
        self.gitea("repos/shop/catalog/pulls", head="topic", base="main", title="An offer")
        self.assertIn("from the pull request", self.log(key(self.succeed(
            self.started("catalog", 2)))))
        status = f"repos/shop/catalog/commits/{offered}/status"
        wait(lambda: bool(self.gitea(status)["state"] == "success"), "the status")
        built = [build["source"]["name"] for build in self.farm.builds("catalog")]
        self.assertEqual(built, ["PR-1", "main"])


class Moving(RecipeCase):
    """Each machine is a folder, which its user has as HOME. The class's own farm stands idle."""

    def start_in(self, machine: Path, *arguments: object) -> Process:
        home = machine / ".local/state/drover" / str(arguments[0])
        return self.farm.launch(machine.name, [PROGRAM, *arguments, "--home", home])

    def test_the_farm_goes_on_under_the_new_master(self) -> None:
        old, new, worker = machines = [self.folder / name for name in ("old", "new", "worker")]
        for machine in machines:
            machine.mkdir()
        port = free_port()
        master = self.start_in(old, "master", "--staging", self.farm.staging,
                               "--http", f":{port}", "--cluster", ":0")
        self.type("until drover status; do sleep 0.05; done\n"
                  "drover tokens create --role agent > join.token\n"
                  "drover tokens create --role user > user.token", old)
        agent = self.start_in(worker, "agent", "--master", f"https://127.0.0.1:{port}",
                              "--token-file", old / "join.token", "--name", "worker",
                              "--labels", "linux")
        job = self.file(name="count", labels="linux", secrets=["WORD"], artifacts=["made"],
                        steps=[{"sh": 'echo "$BUILD_NUMBER $NODE_NAME $WORD" > made'}])
        self.type(f"echo moo | drover secrets set WORD; drover run {job}", old)
        master.terminate()
        master.wait()

        backup, restore, rejoin = recipe("Moving the master to another machine")
        port = free_port()
        self.places = {"ci2.example.org": "127.0.0.1", ":7380": f":{port}", ":7381": ":0"}
        self.type(backup, old)
        shutil.copy(old / "farm.backup", new)
        shutil.move(old / "user.token", worker)
        shutil.rmtree(old)
        self.type(restore, new)
        agent.terminate()
        agent.wait()
        self.type(rejoin, worker)

        self.type(f"drover login https://127.0.0.1:{port} < user.token; drover run count", worker)
        for number in 1, 2:
            made = self.type(f"drover artifacts count {number} --path made", worker)
            self.assertEqual(made, f"{number} worker moo\n")


main()
