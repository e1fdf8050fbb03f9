"""Maven, its wrapper and Gradle, unchanged, with nothing but what drover brings them."""

import io
import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measure import until
from benchmarks.upstream import Upstream
from farm_case import main, needs_sandbox
from supply_case import SupplyCase

CONDA = Path(os.environ["CONDA_TOOLS"])
PLUGINS = {"compiler": "3.10.1", "resources": "3.3.0", "jar": "3.3.0", "surefire": "2.22.3",
           "install": "3.1.0", "deploy": "3.0.0"}
JUNIT = "junit", "junit", "4.13.2"


def coordinates(group: str, artifact: str, version: str) -> str:
    return (f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
            f"<version>{version}</version>")


def pom(name: str, rest: str = "", *needs: tuple[str, str, str], version: str = "1") -> str:
    plugins = "".join(f"<plugin>{coordinates('org.apache.maven.plugins', f'maven-{a}-plugin', v)}"
                      "</plugin>" for a, v in PLUGINS.items())
    dependencies = "".join(f"<dependency>{coordinates(*need)}</dependency>" for need in needs)
    return (f"<project><modelVersion>4.0.0</modelVersion>{coordinates('herd', name, version)}"
            "<properties><maven.compiler.source>11</maven.compiler.source>"
            "<maven.compiler.target>11</maven.compiler.target></properties>"
            f"<dependencies>{dependencies}</dependencies>{rest}<build><pluginManagement>"
            f"<plugins>{plugins}</plugins></pluginManagement></build></project>")


def zip_of(files: Mapping[str, str]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def publish(upstream: Upstream, name: str, version: str, word: str = "") -> None:
    stem = f"herd/{name}/{version}/{name}-{version}"
    upstream.files[stem + ".pom"] = pom(name, version=version).encode()
    upstream.files[stem + ".jar"] = zip_of({"word": word})


TWO_MODULES = {
    "pom.xml": pom("all", "<packaging>pom</packaging><modules><module>core</module>"
                          "<module>app</module></modules>"),
    "core/pom.xml": pom("core"),
    "core/src/main/java/Core.java": "public class Core { public static int two() { return 2; } }",
    "app/pom.xml": pom("app", "", ("herd", "core", "1"), JUNIT),
    "app/src/test/java/AppTest.java": "public class AppTest { @org.junit.Test public void adds() {"
                                      " org.junit.Assert.assertEquals(2, Core.two()); } }",
}


class BuildTools(SupplyCase):
    def project(self, files: Mapping[str, str]) -> str:
        """A step that checks it out."""
        folder = self.farm.folder / self.fresh("project")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return f"cp -R {folder}/. ."

    def tool(self, name: str, folder: Path) -> str:
        if not folder.exists():
            self.skipTest(f"there is no {folder}; it needs micromamba")
        self.farm.cli("tools", "add", name, folder)
        return name

    def debians(self) -> str:
        return self.tool("maven", Path("/usr/share/maven"))

    def test_a_second_agent_gets_a_jdk_maven_and_all_dependencies_unasked(self) -> None:
        upstream = self.upstream()
        jdk = self.tool("jdk", Path(shutil.which("javac") or "").resolve().parents[1])
        job = self.job(
            self.project(TWO_MODULES),
            'test "$JAVA_HOME $MAVEN_HOME" = "${tool:jdk} ${tool:maven}"; mvn -B -V verify',
            tools=[jdk, self.debians()], mirrors=[self.mirror(upstream)], clean=True)
        log = self.output(job)
        self.assertRegex(log, "runtime: .*/a1/cache/v1/tools/jdk-")
        self.assertIn("[INFO] Tests run: 1, Failures: 0", log)
        self.assertNotIn("Downloading", log)
        files = [path for path in upstream.requests if path.endswith((".jar", ".pom"))]
        self.assertLess(self.fetched(job)["round_trips"], len(files) / 4)

        upstream.faults[""] = lambda: (503, b"", {})
        self.assertIn("[INFO] BUILD SUCCESS", self.output(job, self.agent()))
        self.assertEqual(self.fetched(job)["round_trips"], 0)

    @needs_sandbox
    def test_maven_works_in_a_sandbox_without_a_network(self) -> None:
        write = f"cat > pom.xml <<'END'\n{pom('one')}\nEND"
        job = self.job(write, "mvn -B process-resources", sandbox={"network": False},
                       tools=[self.debians()], mirrors=[self.mirror(self.upstream())])
        for _ in "cold", "warm":
            self.assertIn("BUILD SUCCESS", self.output(job))

    def test_a_warm_agent_shares_the_classes_of_maven_and_its_plugins(self) -> None:
        agent = self.agent()
        job = self.job(
            self.project({"pom.xml": pom("one")}),
            'MAVEN_OPTS="$MAVEN_OPTS -Xlog:class+load:file=loaded" mvn -B -q process-resources',
            "grep -E '[.](MavenCli|ResourcesMojo) ' loaded",
            tools=[self.debians()], mirrors=[self.mirror(self.upstream())])
        self.assertNotIn("shared objects file", self.output(job, agent))
        until(lambda: bool(self.farm.api(f"agents/{agent}/cache")["archives"]), "an archive")
        self.assertEqual(self.output(job, agent).count("shared objects file"), 2)

    def check_a_project_with_habits(self, maven: str) -> None:
        """It has settings, an extension, a snapshot, a range and a repository of its own."""
        upstream, target = self.upstream(), self.upstream()
        for name, version in ("extension", "1"), ("ranged", "1.1"), ("changing", "1-SNAPSHOT"):
            publish(upstream, name, version, "old")
        publish(upstream, "ranged", "1.2")
        listing = "<metadata><versioning><versions>%s</versions></versioning></metadata>"
        metadata = listing % "<version>1.1</version>"
        upstream.files["herd/ranged/maven-metadata.xml"] = metadata.encode()
        unreachable = "http://127.0.0.1:1/"
        files = {
            "pom.xml": pom(
                "habits",
                f"<repositories><repository><id>far</id><url>{unreachable}</url></repository>"
                "<repository><id>own</id><url>file://${basedir}/own</url></repository>"
                "</repositories><distributionManagement><repository><id>target</id>"
                "<url>${target}</url></repository></distributionManagement>",
                ("herd", "ranged", "[1,2)"), ("herd", "changing", "1-SNAPSHOT"),
                ("herd", "vendored", "1")),
            "own/herd/vendored/1/vendored-1.pom": pom("vendored"),
            "own/herd/vendored/1/vendored-1.jar": "",
            "settings.xml": f"<settings><mirrors><mirror><id>m</id><mirrorOf>central</mirrorOf>"
                            f"<url>{unreachable}</url></mirror></mirrors><profiles><profile>"
                            f"<id>p</id><properties><target>{target.url}</target></properties>"
                            "</profile></profiles></settings>",
            ".mvn/maven.config": "-Pp\n",
            ".mvn/extensions.xml": f"<extensions><extension>{coordinates('herd', 'extension', '1')}"
                                   "</extension></extensions>",
        }
        plexus = "org/codehaus/plexus/plexus-utils/1.1/plexus-utils-1.1.jar"  # Maven 3.8 adds it.
        upstream.files[plexus] = zip_of({"word": ""})
        job = self.job(
            self.project(files),
            'test ! -e "$MAVEN_MIRROR_REPOSITORY/herd/habits"',
            "MAVEN_OPTS=-Xmx300m mvn -B -s settings.xml deploy",
            'cd "$MAVEN_MIRROR_REPOSITORY/herd"; ls ranged/*/*.jar habits/1/*.jar\n'
            'echo "snapshot: $(grep -ao "old\\|new" changing/*/*SNAPSHOT.jar)"',
            tools=[maven], mirrors=[self.mirror(upstream)], clean=True)
        self.assertRegex(self.output(job), r"ranged-1\.1\.jar\nsnapshot: old")
        self.assertIn("herd/habits/1/habits-1.jar", target.files)

        publish(upstream, "changing", "1-SNAPSHOT", "new")
        metadata = listing % "<version>1.2</version>"
        upstream.files["herd/ranged/maven-metadata.xml"] = metadata.encode()
        self.assertRegex(self.output(job), r"ranged-1\.2\.jar\nsnapshot: new")

    def test_a_project_keeps_its_habits_under_debians_maven(self) -> None:
        self.check_a_project_with_habits(self.debians())

    def test_a_project_keeps_its_habits_under_a_newer_maven(self) -> None:
        self.check_a_project_with_habits(self.tool("newer", CONDA / "opt/maven"))

    def test_maven_names_the_mirror_that_fails(self) -> None:
        upstream = self.upstream()
        upstream.faults[""] = lambda: (401, b"", {})
        mirror = self.mirror(upstream)
        job = self.job(self.project({"pom.xml": pom("one")}), "mvn -B compile",
                       tools=[self.debians()], mirrors=[mirror])
        self.assertRegex(self.refusal("run", job), rf"\[ERROR\].*mirror {mirror} cannot fetch.*401")

    def test_a_wrapper_gets_its_maven_from_the_mirror(self) -> None:
        """The script does what Apache's does with MVNW_REPOURL and MAVEN_USER_HOME."""
        upstream = self.upstream()
        path = "org/apache/maven/apache-maven/3/apache-maven-3-bin.tar.gz"
        upstream.files[path] = subprocess.check_output(["tar", "czhC", "/usr/share", "maven"])
        wrapper = (f'mkdir -p "$MAVEN_USER_HOME"; curl -fsS "$MVNW_REPOURL/{path}" |'
                   ' tar xzC "$MAVEN_USER_HOME"; exec "$MAVEN_USER_HOME/maven/bin/mvn" "$@"')
        job = self.job(self.project({"pom.xml": pom("one"), "mvnw": wrapper}),
                       "sh -e mvnw -B process-resources", mirrors=[self.mirror(upstream)],
                       env={"http_proxy": "http://127.0.0.1:1", "no_proxy": ""})
        self.assertIn("BUILD SUCCESS", self.output(job))

    def test_gradle_resolves_plugins_and_dependencies_through_the_mirror(self) -> None:
        upstream = self.upstream()
        publish(upstream, "helper", "1")
        publish(upstream, "herd.gradle.plugin", "1")
        descriptor = {"META-INF/gradle-plugins/herd.properties": "implementation-class=Herd"}
        upstream.files["herd/herd.gradle.plugin/1/herd.gradle.plugin-1.jar"] = zip_of(descriptor)
        repositories = "repositories { maven { url = 'https://127.0.0.1:1/' } }\n"
        files = {
            "settings.gradle": "rootProject.name = 'herd'",
            "build.gradle": f"buildscript {{ {repositories} dependencies {{"
                            " classpath 'herd:helper:1' } }\n"
                            "plugins { id 'java'; id 'herd' version '1' apply false }\n"
                            f"{repositories}dependencies {{ implementation '{':'.join(JUNIT)}' }}",
            "src/main/java/App.java": "class App { org.junit.Test test; }",
        }
        gradle = self.tool("gradle", max(CONDA.glob("share/gradle-*"), default=CONDA / "gradle"))
        job = self.job(self.project(files), "gradle --console=plain classes", tools=[gradle],
                       mirrors=[self.mirror(upstream)])
        self.assertIn("BUILD SUCCESSFUL", self.output(job))
        jars = {re.sub(r".*/|-\d.*", "", path) for path in upstream.requests if ".jar" in path}
        self.assertLessEqual({"helper", "herd.gradle.plugin", "junit"}, jars)


main()
