"""`jobs check`, `jobs plan` and `run`, where there is no master."""

import json
import subprocess
import unittest
from pathlib import Path

from benchmarks.farm import ENVIRONMENT, PROGRAM, scratch
from farm_case import main

STEPS = "    steps: [{sh: 'true'}]\n"
TWO = f"stages:\n  - name: build\n{STEPS}  - name: test\n{STEPS}"
PIPELINE = """\
parameters: {TO: {default: staging, choices: [staging, live]}}
stages:
  - name: build
    steps: [{sh: 'echo made > x; echo V=1 >> $STAGE_OUTPUT'}]
    artifacts: [x]
    outputs: [V]
  - name: test
    matrix: {JDK: [17, 21]}
    labels: jdk${JDK}
    steps: [{sh: 'echo "$(cat x) $V $JDK"'}]
  - name: deploy
    when: TO == "live"
    approval: Deploy ${V}?
    lock: live
    steps: [{sh: echo deployed}]
"""


class NoMaster(unittest.TestCase):
    def setUp(self) -> None:
        self.folder: Path = self.enterContext(scratch())

    def drover(self, text: str, *arguments: str, status: int = 0) -> str:
        (self.folder / "job.yaml").write_text(text)
        own = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("XDG_")}
        done = subprocess.run([PROGRAM, *arguments, "job.yaml"], cwd=self.folder, text=True,
                              env=own | {"HOME": str(self.folder)}, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=60)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_a_fault_in_a_stage_is_given_with_its_line(self) -> None:
        faults = {
            "needs: [biuld]": 'biuld.*did you mean "build"', "needs: [test]": "test",
            "inputs: [nope]": "nope", "when: BRANCH == 'x'": "BRANCH", "when: JOB_NAME = 'x'": "==",
            "when: (JOB_NAME == 'x'": r"\)", "when: exists('x')": "exists", "matrix: {}": "empty",
            "matrix: {A: []}": "empty", "matrix: {A: [1, 1]}": "1", "run_on: sometimes": "always",
            "exclude: [{A: 1}]": "matrix", "approval: Ship ${V}?": "V", "labels: jdk${J}": "J",
            "outputs: [a-b]": "a-b", "outputs: [STAGE_NAME]": "STAGE_NAME", "need: []": "needs",
            "retry: {failure: -1}": "failure", "tests: [../x]": "workspace", "lock: ''": "lock",
            "matrix: {A: [%s], B: [%s]}" % (2 * (",".join(map(str, range(32))),)): "1,?000"}
        for line, words in faults.items():
            with self.subTest(line):
                said = self.drover(f"{TWO}    {line}\n", "jobs", "check", status=1)
                self.assertRegex(said, f"job.yaml:6: .*{words}")

    def test_a_fault_that_takes_several_lines_is_given_with_the_one_to_mend(self) -> None:
        faults = {
            f"{TWO}  - name: test\n{STEPS}": "6: .*test",
            f"{TWO}  - name: empty\n": "6: .*steps",
            f"{TWO}    matrix: {{A: [1]}}\n    exclude: [{{A: 1}}]\n": "[67]: .*(empty|every)",
            f"{TWO}    matrix: {{A: [1, 2]}}\n    exclude: [{{A: 3}}]\n": "7: .*3",
            f"{TWO}    needs: []\n    inputs: [build]\n": "7: .*build",
            f"{TWO}    needs:\n      - build\n      - nope\n": "8: .*nope",
            f"{TWO}    needs: [z]\n  - name: z\n{STEPS}": "[67]: (?=.*test).*z",
            f"{TWO}steps: [{{sh: x}}]\n": "[16]: (?=.*stages).*steps",
            f"{TWO}parameters: {{P: {{default: a, choices: [b]}}}}\n": "6: .*b",
            f"{TWO}workspace: mine\n": "6: .*shared", "stages: []\n": "1: .*stage"}
        for text, words in faults.items():
            with self.subTest(text):
                self.assertRegex(self.drover(text, "jobs", "check", status=1), f"job.yaml:{words}")

    def test_a_job_may_have_a_thousand_stages_and_no_more(self) -> None:
        def chain(count: int) -> str:
            return "stages:\n" + "".join(f"  - name: s{n}\n{STEPS}" for n in range(count))

        self.drover(chain(1000), "jobs", "check")
        self.assertRegex(self.drover(chain(1001), "jobs", "check", status=1), "1,?000")

    def test_a_plan_follows_its_parameters(self) -> None:
        plan = json.loads(self.drover(PIPELINE, "jobs", "plan", "--json"))
        self.assertEqual([(each["name"], each["labels"], each["runs"]) for each in plan], [
            ("build", "", True), ("test[JDK=17]", "jdk17", True), ("test[JDK=21]", "jdk21", True),
            ("deploy", "", False)])
        self.assertIn("staging", plan[3]["why"])
        self.assertRegex(self.drover(PIPELINE, "jobs", "plan", "-p", "TO=live"), r"deploy +yes")

    def test_a_plan_does_not_guess_an_output(self) -> None:
        plan = self.drover(PIPELINE.replace('TO == "live"', 'V == "1"'), "jobs", "plan")
        self.assertNotRegex(plan, r"deploy +(yes|no)\b")

    def test_a_whole_pipeline_runs_here_whatever_its_labels(self) -> None:
        said = self.drover(PIPELINE, "run", "-p", "TO=live", "--approve", "deploy")
        self.assertRegex(said, "(?s)\nmade 1 17\n.*\ndeployed\n")
        self.assertIn("\nmade 1 21\n", said)

    def test_a_question_that_nobody_can_answer_is_rejected(self) -> None:
        said = self.drover(PIPELINE, "run", "-p", "TO=live", status=130)
        self.assertIn("--approve deploy", said)
        self.assertNotIn("deployed", said)

    def test_a_question_says_what_was_approved_in_its_place(self) -> None:
        two = PIPELINE + "  - {name: audit, needs: [], approval: Sure?, steps: [sh: echo]}\n"
        said = self.drover(two, "run", "-p", "TO=live", "--approve", "audit", status=130)
        self.assertIn("--approve names audit, but not deploy", said)

    def test_approving_a_stage_that_does_not_exist_is_refused_before_anything_runs(self) -> None:
        said = self.drover(PIPELINE, "run", "--approve", "depoly", status=125)
        self.assertNotIn("made", said)


if __name__ == "__main__":
    main()
