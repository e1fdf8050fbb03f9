"""Steps in an image, with a real podman and a registry on loopback."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from benchmarks.farm import PROGRAM
from farm_case import main, needs_one_thread, needs_sandbox
from pipeline_case import Keys, PipelineCase, key, stage, stages, wait
from podman import needs_podman, podman_in, write_image

IMAGE = "localhost/tiny"
WEB = {"name": "web", "image": IMAGE, "env": {"WORD": "from-${STAGE_NAME}"},
       "command": ["sh", "-c", "sleep 1; cd /dev/shm; echo $WORD > word; exec httpd -f -p 8080"],
       "ready": "wget -qO- http://127.0.0.1:8080/word"}


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@needs_podman
class ImageCase(PipelineCase):
    """The agent `boxed` has a podman of its own."""

    prefix: list[str] = []
    uid = os.geteuid()
    place: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.farm.folder.chmod(0o755)
        cls.place = cls.farm.folder / "p"
        for folder in cls.place, cls.farm.folder / "boxed":
            folder.mkdir()
            os.chown(folder, cls.uid, -1)
        (cls.place / "podman").write_text(f'#!/bin/sh\nexec {podman_in(cls.place)} "$@"\n')
        (cls.place / "podman").chmod(0o755)
        write_image(cls.place / "image.tar")
        try:
            cls.podman("import", "-c", "ENV OWN=image", "-c", "USER 7", "image.tar", IMAGE)
            cls.podman("run", "--rm", "--init", IMAGE, "true")
        except subprocess.CalledProcessError as error:
            raise unittest.SkipTest(f"podman can't run a container here: {error.stderr}")
        cls.addClassCleanup(cls.podman, "rm", "--all", "--force", "--time", "0")
        shutil.copy(PROGRAM, cls.place)
        cls.start_boxed()

    @classmethod
    def as_its_user(cls) -> list[str]:
        return ["env", f"HOME={cls.place}", f"XDG_RUNTIME_DIR={cls.place}", "OF_AGENT=yes",
                f"PATH={cls.place}:/usr/sbin:/usr/bin", *cls.prefix]

    @classmethod
    def start_boxed(cls) -> None:
        prefix = [*cls.as_its_user(), "sh", "-c", 'shift; exec drover "$@"', "sh"]
        cls.agents["boxed"] = cls.farm.start_agent("boxed", "--executors", "3", prefix=prefix)
        wait(lambda: "boxed" in cls.farm.online(), "the agent")

    @classmethod
    def podman(cls, *words: str) -> str:
        return subprocess.run([*cls.as_its_user(), "podman", *words], cwd=cls.place, check=True,
                              capture_output=True, text=True).stdout

    def tearDown(self) -> None:
        self.assertEqual(self.podman("ps", "--all", "--quiet"), "")

    def printed(self, build: tuple[str, int], name: str, *options: object) -> list[str]:
        """Without what a rootless podman says of version 1 of cgroups."""
        return [line for line in super().printed(build, name, *options) if "cgroups V1" not in line]

    def begin(self, *steps: object, **keys: object) -> tuple[str, int]:
        return self.start(stage("only", *steps, **keys), image=IMAGE, labels="boxed")

    def lines(self, *steps: object, **keys: object) -> list[str]:
        return self.printed(key(self.succeed(self.begin(*steps, **keys))), "only")

    def why(self, *steps: object, **keys: object) -> tuple[str, str]:
        build = self.begin(*steps, **keys)
        return stages(self.end(build))["only"]["why"], self.log(build)

    def await_line(self, build: tuple[str, int], line: str) -> None:
        wait(lambda: f"\n{line}\n" in self.log(build), line)

    def check_that_files_belong_to_the_agent(self) -> None:
        workspace, = self.lines("mkdir -p d/e; touch d/e/f; chown -R 1234:99 d; chmod 700 d; pwd")
        files = list(Path(workspace).rglob("*"))
        self.assertEqual([file.stat().st_uid for file in files], [self.uid] * 3)

    def check_that_services_and_mirrors_are_reached(self) -> None:
        (self.folder / "upstream/a/b/1").mkdir(parents=True)
        (self.folder / "upstream/a/b/1/b-1.txt").write_text("mirrored\n")
        self.drover("mirrors", "add", "near", f"file://{self.folder}/upstream")
        script = "wget -qO- http://web:8080/word ${MAVEN_MIRROR_URL%/}/a/b/1/b-1.txt"
        builds = [self.begin(script, services=[WEB], mirrors=["near"]) for _ in range(2)]
        for build in builds:  # Both at once, on one port.
            self.assertEqual(self.printed(key(self.succeed(build)), "only"),
                             ["from-only", "mirrored"])

    def check_that_a_cancel_is_gentle(self) -> None:
        build = self.begin("trap 'echo asked; exit 3' TERM; echo here; sleep 99 & wait",
                           last="wget -qO- http://web:8080/word", services=[WEB])
        self.await_line(build, "here")
        self.drover("cancel", *build)
        self.assertEqual(self.end(build)["result"], "cancelled")
        self.assertEqual(self.printed(build, "only"), ["here", "asked", "from-only"])


class ImageTest(ImageCase):
    def test_steps_see_the_image_and_their_own_files_and_variables(self) -> None:
        odd = "it's \"$(odd)\"\n\\ é"
        self.secret("HUSH", "never-on-a-disk")
        self.assertEqual(self.lines(
            f"[ ! -e /usr/bin/git ] && [ ! -e {self.farm.folder}/boxed/agent.key ]",
            'echo "$OWN ${OF_AGENT-none} $STAGE_NAME $HUSH"; printf "%s\\n" "$ODD"',
            {"sh": '[ "$PWD" = "$WORKSPACE/a b" ]; (sleep 0.2; echo late; touch /done) &',
             "folder": "a b"},
            "#!/bin/awk -f\nBEGIN { print 6 * 7 > \"/answer\" }",
            "until [ -e /done ]; do sleep 0.1; done; cat /answer -",
            env={"ODD": odd}, secrets=["HUSH"]),
            ["image none only ****", *odd.split("\n"), "late", "42"])
        found = subprocess.run(["grep", "-rlsD", "skip", "never-on-a-disk", self.place])
        self.assertNotEqual(found.returncode, 0)
        self.assertEqual(self.why("exit 7")[0], "step 1 exited with 7")

    def test_files_belong_to_the_agent_afterwards(self) -> None:
        self.check_that_files_belong_to_the_agent()

    def test_services_and_mirrors_are_reached(self) -> None:
        self.check_that_services_and_mirrors_are_reached()

    def test_a_cancel_is_gentle_and_spares_the_services(self) -> None:
        self.check_that_a_cancel_is_gentle()

    @needs_sandbox
    @needs_one_thread
    def test_git_tools_inputs_and_outputs_work_in_a_matrix_of_images(self) -> None:
        self.commit(text="checked out\n")
        (self.folder / "tool/bin").mkdir(parents=True)
        (self.folder / "tool/bin/greet").write_text("#!/bin/sh\necho hello\n")
        (self.folder / "tool/bin/greet").chmod(0o755)
        self.drover("tools", "add", "greeter", self.folder / "tool")
        record = self.passes(
            stage("make", self.checkout(), 'greet > made; echo "A=$(cat file)" > $STAGE_OUTPUT',
                  tools=["greeter"], artifacts=["made"], outputs=["A"]),
            stage("use", "cat made; echo $A; grep CapEff /proc/self/status",
                  matrix={"NAME": ["tiny"]}, image="localhost/${NAME}", sandbox=True),
            image=IMAGE, labels="boxed")
        log = self.log(key(record), "--stage", "make")
        self.assertLess(log.index("(git)"), log.index("Using the image"))
        printed = self.printed(key(record), "use[NAME=tiny]")
        self.assertEqual(printed[:2], ["hello", "checked out"])
        self.assertEqual(printed[2].endswith("0" * 16), os.geteuid() == 0)

    @needs_sandbox
    def test_a_step_cannot_make_the_keeper_wait_for_ever(self) -> None:
        self.drover("mirrors", "add", "empty", f"file://{self.folder}")
        trap = 'cd $GRADLE_USER_HOME/init.d; name=$(ls); rm $name; mkfifo $name'
        self.assertIn("timed out", self.why(trap, {"sh": "true", "timeout": "1s"}, sandbox=True,
                                            mirrors=["empty"])[0])

    def test_a_stage_that_ends_takes_no_files_from_one_that_goes_on(self) -> None:
        record = self.passes(
            stage("long", "touch file; chown 5 file; until [ -e over ]; do sleep 0.1; done",
                  "stat -c %u file"),
            stage("short", "until [ -e file ]; do sleep 0.1; done", needs=[]),
            stage("after", "touch over", image=""),
            stage("last", "stat -c %u file", image="", needs=["long", "after"]),
            image=IMAGE, labels="boxed", workspace="shared")
        self.assertEqual([self.printed(key(record), name) for name in ("long", "last")],
                         [["5"], [str(self.uid)]])

    def test_what_cannot_start_says_why(self) -> None:
        why, log = self.why("true", services=[WEB | {"command": ["sh", "-c", "echo no disk"]}])
        self.assertIn("the service web has ended", why)
        self.assertIn("\nno disk\n", log)
        why, log = self.why("true", image="127.0.0.1:1/absent")
        self.assertIn("could not start the image 127.0.0.1:1/absent", why)
        self.assertIn("connection refused", log)
        self.assertIn("is not the name of an image",
                      self.why("true", image="${X}", env={"X": "--privileged"})[0])
        self.assertIn("timed out", self.why("true", timeout="2s",
                                            services=[WEB | {"ready": "sleep 99"}])[0])

    def test_a_build_outlives_its_agent_and_no_container_outlives_its_keeper(self) -> None:
        build = self.begin("echo here; until [ -e go ]; do sleep 0.1; done",
                           "echo there; sleep 99", services=[WEB])
        self.await_line(build, "here")
        self.kill_agent("boxed")
        (next((self.farm.folder / "boxed/workspaces").glob(f"{build[0]}*")) / "go").touch()
        self.start_boxed()
        self.await_line(build, "there")
        keeper = subprocess.check_output(["pgrep", "-f", f"keeper {self.farm.folder}/boxed"])
        os.kill(int(keeper), signal.SIGKILL)
        self.assertEqual(self.end(build)["result"], "lost")

    @unittest.skipUnless(shutil.which("docker-registry"), "it needs docker-registry")
    def test_a_tag_that_has_moved_is_pulled_and_a_registry_that_is_away_is_no_matter(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self.folder / "registry.yml").write_text(
            f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {self.folder}/blobs}}}}\n"
            f"http: {{addr: '127.0.0.1:{port}'}}\n")
        registry = self.farm.launch(
            "registry", ["docker-registry", "serve", self.folder / "registry.yml"])
        self.addCleanup(registry.kill)
        wait(lambda: is_listening(port), "the registry")
        image = f"127.0.0.1:{port}/team/builder:1"
        for version in "one", "two":
            self.podman("import", "-c", f"ENV OWN={version}", "image.tar", "localhost/new")
            self.podman("push", "localhost/new", image)
            self.podman("rmi", "localhost/new")
            self.assertEqual(self.lines("echo $OWN", image=image)[-1], version)
        registry.kill()
        self.assertEqual(self.lines("echo $OWN", image=image), ["two"])

    def test_an_agent_without_podman_says_so_and_gets_no_such_build(self) -> None:
        if subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
            self.skipTest("podman can't be hidden here")
        hide = f'mount --bind /dev/null {shutil.which("podman")} && exec "$@"'
        self.farm.start_agent("bare", prefix=["unshare", "--mount", "sh", "-c", hide, "sh"])
        build = self.start(stage("only"), image=IMAGE, labels="bare")
        self.reach(build, "only", "queued", "bare can't run an image: podman is not installed")
        self.assertIn("an image needs podman", self.drover("doctor", status=None))

    def test_keys_that_do_not_go_together_are_refused(self) -> None:
        java = {"java": {"classpath": [], "main": "A"}}
        cases: list[tuple[Keys, str]] = [
            (stage("a", services=[WEB]), 'give an "image" too'),
            (stage("a", image=IMAGE, services=[WEB, WEB]), "two services are named web"),
            (stage("a", image=IMAGE, services=[WEB] * 9), "8"),
            (stage("a", image="oci-archive:/etc/x"), "not the name of an image"),
            (stage("a", image="a" * 513), "not the name of an image"),
            (stage("a", java, image=IMAGE), "java")]
        for one, words in cases:
            self.assertIn(words, self.refused("jobs", "check", self.file(one)))


def user_with_subordinates() -> pwd.struct_passwd | None:
    listed = Path("/etc/subuid").read_text() if Path("/etc/subuid").exists() else ""
    return next((user for user in pwd.getpwall() if f"\n{user.pw_name}:" in f"\n{listed}"), None)


@unittest.skipUnless(os.geteuid() == 0 and user_with_subordinates(),
                     "it needs root, and another user who is in /etc/subuid")
class RootlessTest(ImageCase):
    @classmethod
    def setUpClass(cls) -> None:
        user = user_with_subordinates()
        assert user
        cls.uid = user.pw_uid
        cls.prefix = ["setpriv", f"--reuid={cls.uid}", f"--regid={user.pw_gid}", "--clear-groups"]
        super().setUpClass()

    def test_all_works_without_root(self) -> None:
        self.check_that_files_belong_to_the_agent()
        self.check_that_services_and_mirrors_are_reached()
        self.check_that_a_cancel_is_gentle()


if __name__ == "__main__":
    main()
