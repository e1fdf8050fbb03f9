"""Steps in a sandbox: what they can't reach, and all that still works there."""

import os
import shutil
import socket
import subprocess

from benchmarks.farm import PROGRAM
from farm_case import main, needs_one_thread, needs_sandbox
from pipeline_case import PipelineCase, key, stage, wait

NOBODY = 65534


def processes_named(word: str) -> list[bytes]:
    return subprocess.run(["pgrep", "-f", word], capture_output=True).stdout.split()


@needs_sandbox
class SandboxTest(PipelineCase):
    def lines(self, *steps: object, **keys: object) -> list[str]:
        settings = {"sandbox": True, "labels": "a1"} | keys
        return self.printed(key(self.passes(stage("only", *steps), **settings)), "only")

    def check_that_it_confines(self, agent: str, **keys: object) -> None:
        record = self.passes(stage("only", "echo private > note; pwd"), labels=agent)
        hidden = [self.farm.folder / agent / "agent.key", self.farm.home / "admin.token",
                  f"{self.printed(key(record), 'only')[0]}/note", f"/proc/{os.getpid()}/cmdline"]
        self.assertTrue(all(os.path.exists(str(path)) for path in hidden))
        script = [f"[ ! -e {path} ] || echo sees {path}" for path in hidden] + [
            'for folder in / /usr /etc "$(dirname "$0")"; do',
            '  ! touch "$folder/probe" 2>/dev/null || echo writes "$folder"; done',
            "! mount -o remount,rw /usr 2>/dev/null || echo remounts",
            "grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; ls /proc/self/fd | xargs",
            'touch mine /tmp/mine "$TMPDIR/mine" "$HOME/mine"']
        self.assertEqual(self.lines("\n".join(script), labels=agent, **keys),
                         ["CapEff:\t0000000000000000", "NoNewPrivs:\t1", "0 1 2 3"])

    def test_steps_see_nothing_of_the_agent_the_master_or_their_neighbours(self) -> None:
        self.check_that_it_confines("a1")

    def test_an_agent_refuses_to_show_all_paths(self) -> None:
        said = self.refused("agent", "--home", self.folder, "--sandbox-paths", "/opt,/usr/..")
        self.assertIn("would show all", said)

    @needs_one_thread
    def test_an_agent_without_root_can_insist_on_it(self) -> None:
        home = self.farm.folder / "humble"
        home.mkdir()
        program = shutil.copy(PROGRAM, home.with_name("program"))
        prefix = ["env", f"HOME={home}"]
        if os.geteuid() == 0:
            self.farm.folder.chmod(0o755)
            os.chown(home, NOBODY, NOBODY)
            prefix += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        prefix += ["sh", "-c", f'shift; exec {program} "$@"', "sh"]
        agent = self.farm.start_agent("humble", "--sandbox", "always", prefix=prefix)
        self.addCleanup(agent.kill)
        self.check_that_it_confines("humble", sandbox=False)
        self.assertEqual(self.lines("ls /sys/class/net >/dev/null; grep -c : /proc/net/dev",
                                    labels="humble", sandbox={"network": False}), ["1"])

    def test_links_that_a_step_leaves_lead_the_keeper_nowhere(self) -> None:
        victim, secret = self.folder / "victim", self.farm.folder / "a1/agent.key"
        victim.mkdir()
        plant = (f'ln -s {victim} out; ln -s {secret} key; echo WORD=kept >> "$STAGE_OUTPUT"; '
                 f'! ln -sf {secret} "$STAGE_OUTPUT" 2>/dev/null')
        record = self.build(stage("a", plant, {"sh": "true", "folder": "out/made"},
                                  outputs=["WORD"], artifacts=["key"]), sandbox=True, labels="a1")
        self.assertEqual([step["exit_code"] for step in record["stages"][0]["steps"]], [0, 125])
        self.assertEqual(record["stages"][0]["outputs"], {"WORD": "kept"})
        self.assertEqual((list(victim.iterdir()), self.json("artifacts", *key(record))), ([], []))

    def test_steps_share_their_processes_and_none_outlives_them(self) -> None:
        self.assertEqual(self.lines(
            "sleep 6001 & echo $! > /tmp/pid; setsid sleep 6001 &",
            "kill $(cat /tmp/pid); while [ -e /proc/$(cat /tmp/pid) ]; do sleep 0.01; done",
            "kill -KILL 1; pgrep -c -x sleep", leave_running=True), ["1"])
        self.assertEqual(processes_named("^sleep 6001"), [])

    def test_without_a_network_steps_reach_only_each_other(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            call = f"#!/bin/bash\n(: </dev/tcp/127.0.0.1/{server.getsockname()[1]}) 2>log; echo $?"
            self.assertEqual(self.lines(call), ["0"])
            self.assertEqual(self.lines(call, sandbox={"network": False}), ["1"])
        self.assertEqual(self.lines(
            "echo inside > page; /usr/bin/python3 -m http.server -b 127.0.0.1 8080 >log 2>&1 &",
            "until curl -s --noproxy '*' 127.0.0.1:8080/page; do sleep 0.05; done",
            sandbox={"network": False}), ["inside"])

    def test_git_secrets_tools_java_and_inputs_work_inside(self) -> None:
        self.commit(text="from git\n")
        self.secret("BOXED", "a-secret-value")
        tool = self.folder / "tool/bin/greet"
        tool.parent.mkdir(parents=True)
        tool.write_text("#!/bin/sh\necho from a tool; ! touch $0 2>/dev/null\n")
        tool.chmod(0o755)
        self.drover("tools", "add", "greeter", tool.parents[1])
        (self.folder / "Hi.java").write_text(
            'class Hi { public static void main(String[] a) { System.out.println("from java"); } }')
        subprocess.run("javac Hi.java && jar cf hi.jar Hi.class", shell=True, cwd=self.folder,
                       check=True)
        job = self.job(
            stage("a", "echo from a stage > handed", artifacts=["handed"], labels="a2"),
            stage("b", self.checkout(), "cat file handed; greet; echo ${#BOXED} $BOXED",
                  {"java": {"classpath": ["hi.jar"], "main": "Hi"}}, labels="a1"),
            sandbox=True, secrets=["BOXED"], tools=["greeter"])
        for _ in "cold", "warm":
            lines = self.printed(key(self.succeed(self.submit(job))), "b")
            self.assertEqual(lines[-5:], ["from git", "from a stage", "from a tool", "14 ****",
                                          "from java"])

    def test_the_source_is_checked_out_with_no_other_step_in_the_workspace(self) -> None:
        self.commit()
        script = "mkdir busy; sleep 0.3; rmdir busy"
        source = {"url": str(self.folder / "repository"), "branches": []}
        self.passes(stage("a", script), stage("b", script, needs=[]), source=source,
                    workspace="shared", sandbox={"network": False})

    def test_a_stage_without_a_sandbox_gets_none_of_its_leavings(self) -> None:
        self.passes(stage("a", "touch trap", sandbox=True), stage("b", "[ ! -e trap ]"),
                    stage("c", "[ -e trap ]", sandbox=True), labels="a1")

    def test_a_build_outlives_its_agent_and_a_cancel_is_gentle(self) -> None:
        gates = self.folder / "gates"
        gates.mkdir()
        options = ("--sandbox-paths", str(gates))
        self.start_agent("frail", *options)
        script = (f"echo one; until [ -e {gates}/go ]; do sleep 0.05; done; "
                  "trap 'sleep 0.3; echo tidied; exit 1' TERM; echo two; sleep 6002 & wait")
        build = self.start(stage("a", script, last="echo last"), sandbox=True, labels="frail")
        wait(lambda: "one\n" in self.log(build), "the step")
        self.kill_agent("frail")
        (gates / "go").touch()
        self.start_agent("frail", *options)
        wait(lambda: "two\n" in self.log(build), "the step's second half")
        self.drover("cancel", *build)
        self.assertEqual(self.end(build)["result"], "cancelled")
        self.assertEqual(self.printed(build, "a"), ["one", "two", "tidied", "last"])
        self.assertEqual(processes_named("^sleep 6002"), [])

    def test_an_agent_that_cannot_make_one_says_so_and_gets_no_such_build(self) -> None:
        broken = self.folder / "bwrap"
        broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to make a namespace' >&2; exit 1")
        broken.chmod(0o755)
        prefix = ["env", f"PATH={self.folder}:{os.environ['PATH']}"]
        for name, when in ("unable", "asked"), ("insistent", "always"):
            self.addCleanup(self.farm.start_agent(name, "--sandbox", when, prefix=prefix).kill)
        wait(lambda: self.farm.online() >= {"unable", "insistent"}, "the agents")
        boxed = self.start(steps=[{"sh": "true"}], sandbox=True, labels="unable")
        self.passes(steps=[{"sh": "true"}], labels="unable")
        self.restart_master()
        self.assertRegex(self.farm.show(boxed)["why"], "unable can't make a sandbox.*No permis")
        self.assertRegex(self.drover("agents"), "insistent .*must make sandboxes, and can't")
        self.assertRegex(self.drover("agents"), "unable .*no sandboxes: bwrap: No permissions")
        self.assertIn("unable can't make a sandbox", self.drover("doctor", status=None))


if __name__ == "__main__":
    main()
