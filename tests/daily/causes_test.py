"""From a failure to its cause in a shell: why, grep, one step, one artifact."""

import random
import re
from urllib.parse import quote

from farm_case import main
from pipeline_case import PipelineCase, key, stage

REPORT = ("<testsuite name='s'><testcase classname='Sums' name='adds'>"
          "<failure message='2 is not 3'/></testcase></testsuite>")


class CausesTest(PipelineCase):
    def test_why_names_the_stage_the_step_the_tests_the_lines_and_the_commits(self) -> None:
        self.commit()
        check = (f'echo "<testsuite/>" > r.xml; [ -e bug ] || exit 0; '
                 f'echo "{REPORT}" > r.xml; seq 100; '
                 r"printf '10%%\r\033[31mit broke\033[0m\033]0;t\a\n'; exit 3")
        job = self.job(
            stage("build"),
            stage("test", {"name": "unit", "sh": check}, last="seq -f 'noise %g' 100000",
                  tests=["r.xml"]),
            source={"url": str(self.folder / "repository"), "poll": "1h"})
        self.drover("run", job)
        self.assertRegex(self.drover("why", job), r"^job\d+#\d+ passed\n$")
        guilty = self.commit("bug")
        self.drover("run", job, status=3)
        later = self.commit()
        self.drover("run", job, status=3)
        text = self.drover("why", job, "--lines", 5)
        for part in ['stage test, step 2 "unit"', "adds", "2 is not 3", "  100\n  it broke",
                     guilty[:10], later[:10]]:
            self.assertIn(part, text)
        self.assertNotRegex(text, "noise|\x1b|  90\n")
        answer = self.json("why", job)
        self.assertEqual([change["commit"] for change in answer["changes"]], [later, guilty])
        self.assertEqual(answer["faults"][0]["step_name"], "unit")
        self.assertEqual([case["name"] for case in answer["failed_tests"]], ["adds"])

    def test_why_copes_with_builds_that_never_ran(self) -> None:
        build = self.start(steps=[{"sh": "true"}], labels="mars")
        self.assertRegex(self.drover("why", *build), "is queued: .*mars")
        self.drover("cancel", *build)
        self.end(build)
        self.assertIn("cancelled", self.drover("why", *build))

    def test_one_step_is_printed_by_its_number_or_its_name(self) -> None:
        steps = [{"sh": "printf one"}, {"name": "middle", "sh": "echo two"}, {"sh": "echo three"}]
        build = key(self.passes(steps=steps))
        parts = [self.log(build, "--step", step) for step in (1, "middle", 3)]
        self.assertIn("".join(parts), self.log(build))
        self.assertEqual([part.splitlines()[1:] for part in parts], [["one"], ["two"], ["three"]])
        self.assertRegex(self.log(build, "--step", 2, "--timestamps"), r"\n\[[\d:.]{12}\] two\n$")
        self.assertIn('no step "4"', self.refused("logs", *build, "--step", 4))
        pipeline = key(self.passes(stage("a"), stage("b", "echo bee")))
        self.assertIn("--stage", self.refused("logs", *pipeline, "--step", 1))
        self.assertEqual(self.printed(pipeline, "b", "--step", 1), ["bee"])

    def test_grep_is_bounded_and_keeps_a_terminal_safe(self) -> None:
        script = r"seq 300; printf 'Größe (%s) \033[2J\033(B\n' $BUILD_NUMBER"
        job = self.job(steps=[{"sh": script}])
        for _ in range(3):
            self.succeed(self.submit(job))
        for _ in range(20):
            self.farm.submit(job, labels="mars")
        self.assertEqual(self.drover("grep", "-i", r"^grÖße \([23]", job),
                         f"{job}#3: Größe (3) \n{job}#2: Größe (2) \n")
        self.assertEqual(len(self.json("grep", "-F", "e (1", job)), 1)
        self.assertEqual(self.drover("grep", "--", r"-?e \(1", job), f"{job}#1: Größe (1) \n")
        self.assertIn("--builds", self.drover("grep", "-F", "e (1", job, "--builds", 2, status=1))
        self.assertIn("these are the first 200", self.drover("grep", "^[0-9]", job))
        self.assertIn("no regular expression", self.refused("grep", "(", job))
        self.assertIn("too slow", self.refused("grep", ".{1000}.{1000}", job))
        self.assertIn("1024 bytes", self.refused("grep", "a" * 1025, job))

    def test_a_search_in_pages_finds_what_a_regular_expression_does(self) -> None:
        dice = random.Random(7)
        lines = ("".join(dice.choices("ab ", k=dice.randrange(40))) for _ in range(30_000))
        (self.folder / "text").write_text("\n".join(lines))
        build = key(self.passes(steps=[{"sh": f"cat {self.folder}/text"}]))
        log = self.log(build)
        for pattern in "^$", "a{6}", "^b.*bbb$", "nowhere":
            found, start = [], 0
            while start is not None:
                page = self.farm.api("jobs/%s/builds/%d/" % build +
                                     f"search?limit=97&from={start}&pattern={quote(pattern)}")
                found += [(match["offset"], match["text"]) for match in page["matches"]]
                start = page["next"]
            self.assertEqual(found, [(line.start(), line[1]) for line in re.finditer("(.*)\n", log)
                                     if re.search(pattern, line[1])], pattern)

    def test_builds_are_listed_by_result_and_agent_and_jobs_show_theirs(self) -> None:
        job = self.job(steps=[{"sh": "exit $STATUS"}], parameters={"STATUS": "0"}, labels="a2")
        for status in "1011":
            self.end(self.submit(job, STATUS=status))

        def numbers(*options: str) -> list[int]:
            return [build["number"] for build in self.json("builds", job, *options)]
        self.assertEqual(numbers("--result", "failure"), [4, 3, 1])
        self.assertEqual([numbers("--agent", name) for name in ("a1", "a2")], [[], [4, 3, 2, 1]])
        self.assertIn("failure", self.drover("builds", "--result", "red", status=2))
        self.assertRegex(self.drover("jobs"), job + r" .* failure +X\.XX\n")

    def test_one_artifact_is_printed_or_saved(self) -> None:
        script = "mkdir d; echo wanted > 'd/a #1'; echo other > d/b"
        build = key(self.passes(steps=[{"sh": script}], artifacts=["d"]))
        self.assertEqual(self.drover("artifacts", *build, "--path", "d/a #1"), "wanted\n")
        self.drover("artifacts", *build, "--path", "d/a #1", "--into", self.folder / "out")
        self.assertEqual([file.name for file in self.folder.glob("out/d/*")], ["a #1"])
        self.assertIn("no artifact", self.refused("artifacts", *build, "--path", "d/c"))


if __name__ == "__main__":
    main()
