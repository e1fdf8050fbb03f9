"""What `drover import` writes, says and refuses."""

import random
import re

from farm_case import main
from import_case import SAMPLES, ImportCase, pipeline, steps
from pipeline_case import key

STAGE = "stage('a') { steps { sh 'echo real' } }"


class CommandTest(ImportCase):
    def test_the_samples_give_the_files_that_stand_beside_them(self) -> None:
        for name in "Jenkinsfile", "freestyle.xml":
            self.assertEqual(self.imported((SAMPLES / name).read_text()).read_text(),
                             (SAMPLES.parent / "expected" / name).with_suffix(".yaml").read_text())
        self.assertTrue(self.said.endswith("to do: have an agent that matches linux && !arm\n"))

    def test_a_file_is_read_as_editors_save_it(self) -> None:
        for name in "Jenkinsfile", "freestyle.xml":
            text = (SAMPLES / name).read_text()
            for saved in [text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                          text.replace("\n  ", "\n\t").encode()]:
                self.assertEqual(self.attempt(saved).stdout, self.attempt(text).stdout)

    def test_whatever_is_left_out_is_named_and_keeps_the_job_from_passing(self) -> None:
        never = "when { expression { false } }"
        cases = [
            steps("script { if (x) { sh 'echo real' } } // HERE"),
            steps("publishThings path: 'x' // HERE"),
            steps("sh script: 'echo real', returnStatus: true // HERE"),
            steps('sh "echo real ${new Date()}" // HERE'),
            steps('sh "cat <<\'E\'\\nreal ${BUILD_ID}\\nE" // HERE'),
            steps("sh 'echo real $GIT_PREVIOUS_COMMIT' // HERE"),
            steps("sh 'touch f'; archiveArtifacts 'f'\n deleteDir() // HERE"),
            steps("sh 'true'\n input 'Go?' // HERE"),
            steps("dir('/tmp') { sh 'echo real' } // HERE"),
            "def n = 1\n" + steps("script { n = 2 }\n sh \"echo real $n\" // HERE"),
            "def error(x) { }\n" + steps("error 'real' // HERE"),
            pipeline("stage('a') { when { expression { isOk() } } // HERE\n"
                     "steps { sh 'echo real' } }"),
            pipeline("stage('a') { when { environment name: 'OF_AGENT', value: '' } // HERE\n"
                     "steps { sh 'echo real' } }"),
            pipeline("stage('a') { when { triggeredBy 'TimerTrigger' } // HERE\n"
                     f"parallel {{ {STAGE} }} }}"),
            pipeline(f"stage('a') {{ {never}\n steps {{ bat 'x' }} // HERE\n }}"),
            steps('sh "export BUILD_ID=2 && echo real ${BUILD_ID}" // HERE'),
            steps("nodejs('a') { echo 'a' }\n nodejs('b') { sh 'echo real' } // HERE"),
            steps("echo " + "tool " * 30000 + "'x' // HERE"),
            pipeline("stage('a') { when { triggeredBy 'X' } // HERE\n steps { echo 'x' }\n"
                     "post { always { sh 'echo real' } } }"),
            pipeline("stage('a') { steps { echo 'x' }\n post { failure { sh 'echo real'\n"
                     "slackSend message: 'x' } } } // HERE\n stage('b') { steps { bat 'x' } }"),
            pipeline(STAGE, "environment { A = f() } // HERE\n post { always { sh 'echo real' } }"),
            pipeline(STAGE, "post { failure { cleanUp() } } // HERE"),
            pipeline(STAGE, "post { fixed { sh 'party' } } // HERE"),
            pipeline(STAGE, "options { throttle(['x']) } // HERE"),
            pipeline(STAGE, "triggers { cron('99 * * * *') } // HERE"),
            pipeline(STAGE, "environment { A = readFile('x') } // HERE"),
            pipeline(STAGE, agent="{ kubernetes { yaml 'x' } } // HERE"),
            "setUp() // HERE\n" + pipeline(STAGE)]
        for source in cases:
            with self.subTest(source):
                lines = source.splitlines()
                line = next(number for number, text in enumerate(lines, 1) if "HERE" in text)
                file = self.imported(source, status=3)
                self.assertRegex(self.said, rf"(?m)^\S*/Jenkinsfile:{line}: not imported: ")
                comments = " ".join(re.findall(r"(?m)^ *# (.*)", file.read_text()))
                self.assertTrue(set(re.findall(r"\w+", lines[line - 1])) & set(
                    re.findall(r"\w+", comments)), comments)
                file.write_text(file.read_text().replace("tools: [a]", ""))
                record = self.run_file(file)
                self.assertEqual(record["result"], "failure")
                self.assertNotIn("\nreal", self.log(key(record)))
                self.assertIn("Jenkinsfile:", self.log(key(record)))

    def test_what_is_no_declarative_pipeline_is_refused_with_its_line(self) -> None:
        cases = {"\nnode { sh 'x' }": ":2: this is a scripted pipeline",
                 "buildPlugin()": "shared library", "// nothing": "it is empty",
                 "pipeline {\n stages {\n}": ':1: a "}" is missing',
                 "pipeline {\n sh 'x\n}": ":2: this string is never closed",
                 "<project>\n<a></b>": ":2: ", "<matrix-project/>": "only a freestyle",
                 '<!DOCTYPE a [<!ENTITY e SYSTEM "x">]><project>&e;</project>': "entit",
                 "(" * 65: "more than 64 levels", '"${' * 99: "more than 64 levels",
                 "<a>" * 99: "more than 64 levels", " " * (2**20 + 1): "1 MiB"}
        for source, words in cases.items():
            done = self.attempt(source)
            self.assertEqual((done.returncode, done.stdout), (1, b""), source[:50])
            self.assertIn(words, done.stderr.decode())

    def test_definitions_that_double_are_cut_short(self) -> None:
        doubling = "\n".join(f'V{count + 1} = "${{V{count}}}${{V{count}}}"' for count in range(60))
        done = self.attempt(pipeline(STAGE, f"environment {{ V0 = 'x'\n {doubling} }}"))
        self.assertIn(b"too long", done.stderr)

    def test_any_text_comes_through_yaml_and_the_shell(self) -> None:
        chance = random.Random(1)
        pieces = [*"'\"\\$`#:-{}[]|>&*!%@ \t\n\r\x1b\x7fé\x85\u2028😀", "${X}", ": ", "null", "~"]
        texts = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(150)]

        def literal(text: str) -> str:
            units = text.encode("utf-16-be").hex()
            return "'" + re.sub("(....)", r"\\u\1", units) + "'"
        variables = "\n".join(f"V{index} = {literal(text)}" for index, text in enumerate(texts))
        body = "\n".join(f"writeFile file: '{self.folder}/w{index}', text: {literal(text)}\n"
                         f"sh 'printf %s \"$V{index}\" > {self.folder}/v{index}'"
                         for index, text in enumerate(texts))
        self.prints(steps(body, f"environment {{ {variables} }}"))
        for kind in "vw":
            self.assertEqual([(self.folder / f"{kind}{index}").read_bytes().decode()
                              for index in range(len(texts))], texts)

    def test_a_home_gives_a_file_for_each_job_and_no_credentials(self) -> None:
        inline = ('<flow-definition>\n<definition class="a.CpsFlowDefinition">\n'
                  "<script>%s</script></definition></flow-definition>")
        jobs = {
            "site": (SAMPLES / "freestyle.xml").read_text(),
            "shop/jobs/Big Build": "<maven2-moduleset><goals>verify</goals></maven2-moduleset>",
            "shop": "<com.cloudbees.hudson.plugins.folder.Folder/>",
            "inline": inline % pipeline(STAGE), "half": inline % steps("bat 'x'"),
            "scripted": inline % "node { }",
            "plugin": "<project><builders><a.Push>\n<password>neverCopied</password>\n"
                      "<key>neverCopied</key></a.Push></builders></project>"}
        for name, text in jobs.items():
            (self.folder / "jobs" / name).mkdir(parents=True, exist_ok=True)
            (self.folder / "jobs" / name / "config.xml").write_text(text)
        said = self.drover("import", self.folder, "--into", self.folder / "out", status=3)
        self.assertIn("6 jobs: 3 came whole, 2 in part, and 1 not at all", said)
        self.assertRegex(said, r"1 +the step bat")
        self.assertIn("half/config.xml:7: not imported", said)
        files = sorted((self.folder / "out").iterdir())
        self.assertEqual([file.stem for file in files],
                         ["half", "inline", "plugin", "shop-Big-Build", "site"])
        self.drover("jobs", "check", *files)
        self.assertNotIn("neverCopied", said + "".join(file.read_text() for file in files))
        self.assertIn("\nreal\n", self.drover("run", files[1]))
        self.assertIn("not empty", self.refused("import", self.folder, "--into", files[0].parent))
        self.drover("import", self.folder, status=2)

    def test_jobs_whose_names_meet_get_a_file_each(self) -> None:
        for name in "a/jobs/b", "a-b", "a-b-2":
            (self.folder / "jobs" / name).mkdir(parents=True)
            (self.folder / "jobs" / name / "config.xml").write_text(
                "<maven2-moduleset><goals>verify</goals></maven2-moduleset>")
        self.drover("import", self.folder, "--into", self.folder / "out", status=None)
        self.assertEqual(len([*(self.folder / "out").iterdir()]), 3)

    def test_other_commands_point_here(self) -> None:
        for name in "Jenkinsfile", "freestyle.xml":
            self.assertIn("`drover import", self.refused("jobs", "add", SAMPLES / name))


if __name__ == "__main__":
    main()
