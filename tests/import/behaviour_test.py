"""Imported pipelines, run on a farm, do what Jenkins's documentation says of the originals."""

import subprocess

from farm_case import main
from import_case import ImportCase, pipeline, steps
from pipeline_case import key, results

WHO = "parameters { string(name: 'WHO', defaultValue: 'you'); booleanParam(name: 'ON') }"
FAILED_TEST = """sh 'echo "<testsuite><testcase name=\\\\"t\\\\"><failure/></testcase></testsuite>" > r.xml'"""  # noqa: E501


class StringsTest(ImportCase):
    def test_each_kind_of_string_has_its_escapes_and_interpolation(self) -> None:
        self.assertEqual(self.prints(steps(r'''
            echo 'a\tb \'$WHO\' \\n \u00e9 \ud83d\ude00 \101'
            echo "$WHO ${WHO} ${params.WHO} $env.WHO. \$WHO \"q\" ${'x' + "${env['WHO']}"}"
            echo \'''it's ${WHO} \
joined\'''
            echo """say "${WHO}" """
            echo(/a\/b \d $WHO/)
            echo($/$$WHO $/ ${WHO}/$)
            echo '-n' + 1 +
              '!' '''.replace("\\'''", "'''"), WHO), WHO="me"), [
                "a\tb '$WHO' \\n é 😀 A", 'me me me me. $WHO "q" xme', "it's ${WHO} joined",
                'say "me" ', "a/b \\d me", "$WHO / me", "-n1!"])

    def test_a_value_reaches_a_script_inside_any_quotes(self) -> None:
        source = steps(r'''
            sh """
              # it's a comment
              echo '<${WHO}>' "<${WHO}>" "\$(echo '${WHO}')" ${WHO} '\$WHO'
              ${COMMAND}
            """
            sh """cat <<END
 it's ${WHO}
END"""
            sh """
              echo one\\
              two ${WHO}""".stripIndent()
            sh """
              echo one\\
              two"""
            sh """#!/bin/bash
              [[ -n '${WHO}' ]] && echo bash"""
            ''', WHO + """\n environment { COMMAND = 'printf "%s\\\\n" "a  b"' }""")
        self.assertEqual(self.prints(source, WHO="m  e"), [
            "<m  e> <m  e> m  e m e $WHO", "a  b", " it's m  e", "onetwo m e", "one two", "bash"])

    def test_variables_build_on_each_other_at_every_level(self) -> None:
        self.assertEqual(self.prints("def TOP = 't'\n" + pipeline("""
            stage('outer') { environment { C = "${B}c"; A = 'x' }
              stages { stage('inner') { environment { D = "${C}d" }
                steps { withEnv(["E=${D}e", "PATH+MINE=${pwd()}/bin"]) {
                  withEnv(["F=${E}f"]) { dir('one') { dir('two') {
                    sh 'echo $A $B $F $G ${PWD#$WORKSPACE} ${PATH%%:*} | sed "s|$WORKSPACE||"'
            } } } } } } } }""", """environment {
              A = "${TOP}a"
              B = "${env.A}b"
              FOUND = sh(script: 'echo found', returnStdout: true).trim()
              G = "${FOUND}!" }""")), ["x tab tabcdef found! /one/two /bin"])


class FlowTest(ImportCase):
    def test_conditions_choose_the_stages(self) -> None:
        conditions = {
            "expression { params.WHO == 'a/b' && !params.ON }": True,
            "expression { return params.ON == true || env.WHO != 'a/b' }": False,
            "expression { env.ZERO }": True,
            "expression { WHO.startsWith('a') && ['x', 'a/b'].contains(WHO) }": True,
            "expression { WHO ==~ /(x|a.*)/ }": True,
            "expression { WHO.contains('*') }": False,
            "environment name: 'ZERO', value: '0'": True,
            "not { equals expected: 'a/b', actual: params.WHO }": False,
            "anyOf { branch 'main'; expression { true } }; beforeAgent true": True,
            "allOf { anyOf { expression { true }; branch 'a' }; buildingTag() }": False,
            "expression { params['ON'] }": False,
            "changeRequest()": False}
        all_stages = "\n".join(f"stage('{index}') {{ when {{ {when} }}; steps {{ echo 'x' }} }}"
                               for index, when in enumerate(conditions))
        file = self.imported(pipeline(all_stages, WHO + "\n environment { ZERO = '0' }"))
        ran = results(self.run_file(file, WHO="a/b")).values()
        self.assertEqual(dict(zip(conditions, [one == "success" for one in ran])), conditions)

    def test_a_star_in_a_branch_stops_at_a_slash(self) -> None:
        file = self.imported(pipeline("stage('a') { when { branch 'rel/*' }; steps { echo 'x' } }"),
                             "--source", "/nowhere")
        plans = [self.drover("jobs", "plan", file, "--ref", ref) for ref in ("rel/1", "rel/1/2")]
        self.assertEqual(["BRANCH_NAME" in plan for plan in plans], [False, True])

    def test_post_blocks_follow_the_result(self) -> None:
        def post(place: str) -> str:
            names = ["cleanup", "success", "failure", "unsuccessful", "always"]
            names += ["unstable"] * (place == "all")
            return "post { " + "\n".join(
                f"{name} {{ sh 'echo {place} {name}' }}" for name in names) + " }"
        source = pipeline(
            f"stage('a') {{ steps {{ sh 'test $WHO != bad' }}\n {post('a')} }}\n"
            f"stage('b') {{ when {{ expression {{ params.ON }} }}; steps {{ {FAILED_TEST} }} }}\n"
            "stage('c') { when { expression { params.ON } }; steps { junit 'r.xml' } }\n"
            "stage('d') { steps { echo 'd' } }",
            WHO + "\n options { skipStagesAfterUnstable() }\n" + post("all"))
        passed = ["a always", "a success", "a cleanup"]
        self.assertEqual(self.prints(source),
                         [*passed, "d", "all always", "all success", "all cleanup"])
        self.assertEqual(self.prints(source, "failure", WHO="bad"), [
            f"{place} {name}" for place in ("a", "all")
            for name in ("always", "failure", "unsuccessful", "cleanup")])
        self.assertEqual(self.prints(source, "unstable", ON="true"), [
            *passed, "all always", "all unstable", "all unsuccessful", "all cleanup"])

    def test_the_post_of_a_matrix_runs_once_and_sees_all_cells(self) -> None:
        source = pipeline("""stage('m') { matrix {
            axes { axis { name 'A'; values 1, 2 } }
            stages { stage('s') { steps { sh 'test $A = 1' } } } }
            post { success { sh 'echo publish' }; failure { sh 'echo once' } } }""")
        self.assertEqual(self.prints(source, "failure"), ["once"])

    def test_a_stages_post_knows_that_the_build_is_unstable(self) -> None:
        source = pipeline("""
            stage('a') { steps { warnError('w') { sh 'false' } } }
            stage('b') { steps { sh 'true' }; post { success { sh 'echo publish' }
              unsuccessful { echo 'x'; dir('d') { withEnv(['V=a "$b']) { sh 'echo $V' } } } } }""")
        self.assertEqual(self.prints(source, "unstable"), ["x", 'a "$b'])

    def test_a_step_that_fails_ends_its_post_block(self) -> None:
        source = pipeline("""stage('a') { steps { echo 'a' }
            post { always { sh 'false && true'; sh 'echo never' }; cleanup { echo 'last' } } }""")
        self.assertEqual(self.prints(source, "failure"), ["a", "last"])

    def test_parallel_and_nested_stages_keep_their_order(self) -> None:
        file = self.imported(pipeline("""
            stage('first') { steps { sh 'echo x > file' } }
            stage('group') { parallel {
              stage('left') { stages { stage('l1') { steps { sh 'cat file' } }
                                       stage('l2') { steps { echo 'x' } } } }
              stage('r/[1]') { agent { label 'a2' }; steps { sh 'test ! -e file' } } } }
            stage('first') { steps { echo 'x' } }"""))
        record = self.run_file(file)
        self.assertEqual({one["name"]: one["needs"] for one in record["stages"]}, {
            "first": [], "l1": ["first"], "l2": ["l1"], "r-(1)": ["first"],
            "first 2": ["l2", "r-(1)"]})
        self.assertEqual(record["result"], "success")

    def test_a_matrix_gives_each_cell_one_workspace(self) -> None:
        source = pipeline("""stage('m') { matrix { agent any
            axes { axis { name 'A'; values 1, 2 }; axis { name 'B'; values 'x', 'y' } }
            excludes { exclude { axis { name 'A'; values 1 }; axis { name 'B'; notValues 'x' } } }
            stages { stage('make') { environment { C = "${A}${B}" }; steps { sh 'echo $C > f' } }
                     stage('use') { steps { sh 'cat f' } } } } }""", agent="none")
        self.assertEqual(sorted(self.prints(source)), ["1x", "2x", "2y"])

    def test_retry_timeout_and_error_act_on_their_blocks(self) -> None:
        source = steps("""
            sh 'rm -f tries'
            retry(3) { sh 'echo try | tee -a tries'; sh 'test $(wc -l < tries) = 2'; echo 'ok' }
            timeout(time: 1, unit: 'SECONDS') { echo 'in'; sleep 99 }""")
        self.assertEqual(self.prints(source, "timeout"), ["try", "try", "ok", "in"])
        source = pipeline("""
            stage('a') { steps { catchError(buildResult: 'UNSTABLE') { error 'oh' } } }
            stage('b') { steps { retry(2) { error "no: ${BUILD_NUMBER}" } } }""")
        self.assertEqual(self.prints(source, "failure"), ["oh", "no: 1", "no: 1"])

    def test_input_asks_once_before_its_stages(self) -> None:
        file = self.imported(pipeline("""stage('gate') { input { message "Go, ${WHO}?" }
            parallel { stage('a') { steps { echo 'x' } }
                       stage('b') { steps { input 'Really?'; echo 'x' } } } }""", WHO))
        self.drover("jobs", "add", file)
        build = self.submit(file.stem)
        for name, question in ("gate", "Go, you?"), ("b", "Really?"):
            self.assertIn(question, self.asks(build, name)["why"])
            self.drover("approve", *build, name)
        self.succeed(build)


class FilesTest(ImportCase):
    def test_a_stash_crosses_agents_and_other_artifacts_do_not(self) -> None:
        self.assertEqual(self.prints(pipeline("""
            stage('a') { agent { label 'a1' }
              steps { writeFile file: 'out/f', text: "it's \\$x\\n"; stash name: 's', includes: 'out/' } }
            stage('b') { agent { label 'a2' }; steps { sh 'test ! -e out' } }
            stage('c') { agent { label 'a2' }; steps { deleteDir(); unstash 's'; sh 'cat out/f' } }
            """, agent="none")), ["it's $x"])  # noqa: E501

    def test_files_are_kept_before_the_workspace_is_cleaned(self) -> None:
        file = self.imported(steps("sh 'test ! -e d'; dir('d') { sh 'touch f' }", """post { always {
            archiveArtifacts 'd/f, none'; junit testResults: '*.xml', allowEmptyResults: true
            cleanWs() } }""").replace("agent any", "agent { label 'a1' }"))
        for _ in range(2):
            record = self.run_file(file)
            self.assertEqual(record["result"], "success")
            self.assertIn("d/f", self.drover("artifacts", *key(record)))

    def test_checkouts_and_wipes_happen_where_they_stand(self) -> None:
        self.commit()
        repository = str(self.folder / "repository")
        stages = """stage('a') { steps { sh 'ls; touch own' } }
            stage('b') { steps { cleanWs() } }
            stage('c') { steps { echo 'clean' } }
            stage('d') { steps { checkout scm; sh 'ls' } }"""
        for options, first in ("", "file"), ("options { skipDefaultCheckout() }", ""):
            file = self.imported(pipeline(stages, options), "--source", repository)
            lines = self.drover("run", file).splitlines()
            self.assertEqual([line for line in lines if line in ("file", "own", "clean")],
                             [*first.split(), "clean", "file"])
        subprocess.run(["git", "branch", "master"], cwd=repository, check=True)
        self.assertEqual(self.prints(steps(f"""dir('x') {{ git '{repository}' }}
            checkout([$class: 'GitSCM', branches: [[name: '*/main']], submoduleCfg: [],
              extensions: [[$class: 'RelativeTargetDirectory', relativeTargetDir: 'y']],
              userRemoteConfigs: [[url: '{repository}']]])
            sh 'ls x/file y/file'"""))[-2:], ["x/file", "y/file"])

    def test_credentials_become_secrets_that_it_names(self) -> None:
        source = steps("""
            withCredentials([string(credentialsId: 'one', variable: 'T')]) { sh 'echo $T | rev' }
            withCredentials([string(credentialsId: 'two', variable: 'T'),
                             file(credentialsId: 'conf', variable: 'F')]) {
              withEnv(["G=${F}"]) { sh "echo ${T} | rev; rev ${G}; echo ${DB_USR} | rev" } }
            """, "environment { DB = credentials('db') }")
        file = self.imported(source)
        for name, origin in [("T", 'Jenkins\'s credential "one"'), ("DB", "the USER:PASSWORD"),
                             ("T_2", 'Jenkins\'s credential "two"'), ("F_CONTENT", "the file"),
                             ("DB_USR", "the user name")]:
            self.assertIn(f"set the secret {name} to {origin}", self.said)
            self.secret(name, f"value-{name}")
        self.assertEqual([line[::-1] for line in self.lines_of(self.run_file(file))],
                         ["value-T", "value-T_2", "value-F_CONTENT", "value-DB_USR"])


if __name__ == "__main__":
    main()
