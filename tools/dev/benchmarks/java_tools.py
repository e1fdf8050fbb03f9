"""Five JVM tools from Debian's packages, each with a small real task."""

import re
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import require, timed

PROJECT = "${PROJECT}"  # In a tool's arguments, the folder of its files. It is a job's parameter.


@dataclass(frozen=True)
class Tool:
    name: str
    class_path: Sequence[str]
    main: str
    arguments: Sequence[str]
    files: Mapping[str, str]
    proof: bytes  # What it prints once it has done its work.
    options: Sequence[str] = ()

    def step(self) -> object:
        keys = {"main": self.main, "options": self.options, "args": self.arguments}
        return {"java": {"classpath": self.class_path, **keys}}

    def new_project(self, parent: Path) -> str:
        folder = tempfile.mkdtemp(prefix="project-", dir=parent)
        for name, text in self.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return folder

    def run(self, parent: Path, root: str = "") -> float:
        """The seconds under plain `java -cp`, with the jars that are below `root`."""
        project = self.new_project(parent)
        class_path = ":".join(root + jar for jar in self.class_path)
        arguments = [word.replace(PROJECT, project) for word in self.arguments]
        command = ["java", *self.options, "-cp", class_path, self.main, *arguments]
        with tempfile.TemporaryFile() as log:
            seconds = timed(
                lambda: subprocess.run(command, cwd=project, stdout=log, stderr=log, check=True)
            )
            log.seek(0)
            require(self.proof in log.read(), f"{self.name} didn't do its work")
        return seconds

    def jars(self) -> set[Path]:
        """Every name by which the JVM opens a jar, through manifests too."""
        found = {Path(entry) for entry in self.class_path}
        pending = [jar.resolve() for jar in found]
        while pending:
            jar = pending.pop()
            named = {jar.parent / url for url in manifest_class_path(jar)}
            pending += [path for path in named - found if path.is_file()]
            found |= {jar, *pending}
        return found


def manifest_class_path(jar: Path) -> list[str]:
    with zipfile.ZipFile(jar) as archive:
        manifest = zipfile.Path(archive, "META-INF/MANIFEST.MF")
        text = manifest.read_text("utf-8").replace("\n ", "") if manifest.exists() else ""
    return " ".join(re.findall(r"^Class-Path: (.*)", text, re.MULTILINE)).split()


def jars_in(folder: str) -> list[str]:
    """Debian leaves links to the jars of optional packages that aren't installed."""
    return sorted(str(jar) for jar in Path(folder).glob("*.jar") if jar.exists())


def shared(names: str) -> list[str]:
    return [f"/usr/share/java/{name}.jar" for name in names.split()]


SOURCE = "src/main/java/herd/Count.java"
COUNT = """package herd;

/** Counts cattle. */
public class Count {
  /** Takes their names. */
  public static void main(String[] animals) {
    java.util.Arrays.stream(animals).map(String::trim).forEach(System.out::println);
  }
}
"""
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId><artifactId>herd</artifactId><version>1.0</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
  </properties>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-jar-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>
"""
BUILD_XML = """<project default="package">
  <target name="package">
    <mkdir dir="classes"/>
    <javac srcdir="src/main/java" destdir="classes" includeantruntime="false"/>
    <jar destfile="herd.jar" basedir="classes"/>
  </target>
</project>
"""
SCRIPT = """def herds = (1..100).collect { it * 3 }.findAll { it % 2 == 1 }
println groovy.json.JsonOutput.toJson(cattle: herds.sum())
"""

MAVEN = Tool(
    "Maven",
    jars_in("/usr/share/maven/lib") + ["/usr/share/maven/boot/plexus-classworlds-2.x.jar"],
    "org.apache.maven.cli.MavenCli",
    ["-B", "-o", "-Dmaven.repo.local=/usr/share/maven-repo", "-f", PROJECT, "package"],
    {"pom.xml": POM, SOURCE: COUNT},
    b"BUILD SUCCESS",
    ["-Dmaven.home=/usr/share/maven", "-Dmaven.multiModuleProjectDirectory=."],
)
GROOVY = Tool(
    "Groovy",
    jars_in("/usr/share/groovy/lib"),
    "groovy.ui.GroovyMain",
    [f"{PROJECT}/count.groovy"],
    {"count.groovy": SCRIPT},
    b'{"cattle":7500}',
)
CHECKSTYLE = Tool(
    "Checkstyle",
    shared("antlr4-runtime commons-lang3 commons-beanutils commons-collections3 guava commons-cli")
    + shared("commons-logging picocli Saxon-HE reflections checkstyle"),
    "com.puppycrawl.tools.checkstyle.Main",
    ["-c", "/google_checks.xml", f"{PROJECT}/{SOURCE}"],
    {SOURCE: COUNT},
    b"Audit done",
)
ECJ = Tool(
    "ecj",
    shared("eclipse-jdt-core"),
    "org.eclipse.jdt.internal.compiler.batch.Main",
    ["-17", "-proc:none", "-verbose", "-cp", PROJECT, "-d", PROJECT, f"{PROJECT}/{SOURCE}"],
    {SOURCE: COUNT},
    b"1 .class file generated",
)
ANT = Tool(
    "Ant",
    shared("ant ant-launcher"),
    "org.apache.tools.ant.Main",
    ["-f", f"{PROJECT}/build.xml"],
    {"build.xml": BUILD_XML, SOURCE: COUNT},
    b"BUILD SUCCESSFUL",
)
TOOLS = [MAVEN, GROOVY, CHECKSTYLE, ECJ, ANT]
