"""What a step sees: outputs, secrets, parameters, defaults, and a step's own settings."""

from farm_case import main
from pipeline_case import PipelineCase, key, results, stage, stages


class Variables(PipelineCase):
    def write(self, data: bytes) -> str:
        """A script that makes these bytes the stage's outputs."""
        (self.folder / "outputs").write_bytes(data)
        return f'cat {self.folder}/outputs >> "$STAGE_OUTPUT"'

    def test_outputs_reach_all_that_needs_them_and_nothing_else(self) -> None:
        show = self.note("$STAGE_NAME ${V-unset} ${W-unset}")
        self.passes(stage("a", self.write(b"V=1\nW=2\n"), outputs=["V"]),
                    stage("b", when='V == "0"'), stage("c", show), stage("apart", show, needs=[]))
        self.assertCountEqual(self.notes(), ["c 1 unset", "apart unset unset"])

    def test_an_output_stays_text(self) -> None:
        text = "$(touch x) `id` ${HOME} ${V} a=b \"q\" 'r' \\n é\rz  "
        record = self.passes(stage("a", self.write(f"V={text}".encode()), outputs=["V"]),
                             stage("b", f'printf %s "$V" > {self.folder}/seen'),
                             stage("c", f'printf %s "$E" > {self.folder}/env', env={"E": "${V}"}))
        self.assertEqual(stages(record)["a"]["outputs"], {"V": text})
        self.assertEqual((self.folder / "seen").read_bytes(), text.encode())
        self.assertEqual((self.folder / "env").read_bytes(), text.encode())
        self.assertNotIn("\r", self.drover("show", *key(record)))

    def test_outputs_may_be_written_as_on_windows_and_the_last_counts(self) -> None:
        record = self.passes(
            stage("a", self.write(b"\xef\xbb\xbfU=0\r\nV=1\r\n\r\nW=\r\nV=2\r\n"),
                  outputs=[*"UVW"]))
        self.assertEqual(stages(record)["a"]["outputs"], {"U": "0", "V": "2", "W": ""})

    def test_the_nearest_stage_gives_an_output_its_value(self) -> None:
        self.passes(stage("b", "echo V=b >> $STAGE_OUTPUT", outputs=["V"], needs=["a"]),
                    stage("a", "echo V=a >> $STAGE_OUTPUT", outputs=["V"], needs=[]),
                    stage("c", self.note("$V"), needs=["a", "b"]))
        self.assertEqual(self.notes(), ["b"])

    def test_an_attempt_starts_without_the_outputs_of_the_one_before(self) -> None:
        script = f"[ -e {self.folder}/tried ] || echo V=old >> $STAGE_OUTPUT"
        record = self.passes(
            stage("a", script, self.fails_once(), outputs=["V"], retry={"failure": 1}))
        self.assertEqual(stages(record)["a"]["outputs"], {})

    def test_outputs_may_have_64_kib(self) -> None:
        self.passes(stage("a", self.write(b"V=" + 65533 * b"x" + b"\n"), outputs=["V"]),
                    stage("b", "[ ${#V} = 65533 ]"))
        record = self.build(stage("a", self.write(b"V=" + 65537 * b"x"), outputs=["V"]), stage("b"))
        self.assertEqual(results(record), {"a": "failure", "b": "skipped"})
        self.assertIn("64 KiB", record["why"])

    def test_a_secret_in_an_output_is_neither_stored_nor_shown(self) -> None:
        self.secret("KEY", "hunter2-hunter2")
        record = self.passes(
            stage("a", 'echo "V=<$KEY>" >> $STAGE_OUTPUT; echo "$KEY" >> $STAGE_OUTPUT',
                  outputs=["V"], secrets=["KEY"]), stage("b", 'echo "$V"'))
        self.assertRegex(stages(record)["a"]["outputs"]["V"], r"^<\*+>$")
        self.assertEqual(self.files_with("hunter2-hunter2"), [])

    def test_a_secret_is_for_the_stages_that_name_it(self) -> None:
        self.secret("ONE", "first-secret")
        self.secret("TWO", "second-secret")
        show = self.note("${ONE-no} ${TWO-no}")
        self.passes(stage("a", show), stage("b", show, secrets=["TWO"]),
                    stage("c", show, secrets=[]), secrets=["ONE"])
        self.assertEqual(self.notes(), ["first-secret no", "no second-secret", "no no"])

    def test_a_missing_secret_is_named(self) -> None:
        self.assertIn("ABSENT", self.refused("run", self.file(stage("a", secrets=["ABSENT"]))))

    def test_the_keys_at_the_top_are_defaults(self) -> None:
        show = self.note("$A $B")
        top = {"finally": [{"sh": self.note("end of $STAGE_NAME")}]}
        record = self.passes(
            stage("a", show), stage("b", show, labels="a1", env={"B": "own"}, last="true"),
            labels="a2", env={"A": "top", "B": "top"}, **top)
        self.assertEqual(self.notes(), ["top top", "end of a", "top own"])
        self.assertEqual([each["agent"] for each in record["stages"]], ["a2", "a1"])

    def test_a_step_has_its_own_name_folder_and_variables(self) -> None:
        show = self.note("${PWD#$WORKSPACE} ${X-unset}")
        record = self.passes(
            stage("a", "mkdir -p sub/p",
                  {"name": "inner", "sh": show, "folder": "sub/${P}", "env": {"X": "${P}!"}}, show),
            parameters={"P": "p"})
        self.assertEqual(self.notes(), ["/sub/p p!", " unset"])
        self.assertEqual(stages(record)["a"]["steps"][1]["name"], "inner")

    def test_a_step_that_takes_too_long_is_named_and_finally_runs(self) -> None:
        record = self.build(stage("a", {"name": "slow", "sh": self.gate(), "timeout": "1s"},
                                  self.note("next"), last=self.note("$BUILD_RESULT")))
        self.assertEqual((record["result"], self.notes()), ("timeout", ["timeout"]))
        self.assertIn("slow", record["why"])

    def test_a_step_folder_cannot_leave_the_workspace(self) -> None:
        self.refused("run", self.file(stage("a", {"sh": self.note(), "folder": "${P}"}),
                                      parameters={"P": "../.."}))
        self.assertEqual(self.notes(), [])

    def test_a_job_without_stages_shows_its_keys(self) -> None:
        job = self.job(steps=[{"sh": "true"}], image="busybox", timeout="7m")
        self.assertRegex(self.drover("jobs", "show", job), r"image +\S*busybox")
        self.assertRegex(self.drover("jobs", "show", job), "timeout +7m")

    def test_a_parameter_takes_only_its_choices(self) -> None:
        job = self.job(stage("a", self.note("$T")), description="Makes things", parameters={
            "T": {"default": "dist", "choices": ["dist", "check"], "description": "What to make"}})
        self.drover("run", job)
        self.drover("run", job, "-p", "T=check")
        self.assertRegex(self.refused("run", job, "-p", "T=other"), "dist.*check")
        self.assertEqual(self.notes(), ["dist", "check"])
        self.assertRegex(self.drover("jobs", "show", job), "(?s)Makes things.*What to make")

    def test_a_stage_sees_outputs_up_to_the_limit_for_all_variables(self) -> None:
        fill = "printf '%s=%065000d' $STAGE_NAME 0 >> $STAGE_OUTPUT"
        record = self.build(*(stage(name, fill, outputs=[name]) for name in "ABCDE"), stage("last"))
        self.assertEqual(list(results(record).values()), 5 * ["success"] + ["failure"])
        self.assertIn("256 KiB", record["why"])

    def test_a_secret_of_several_lines_is_not_stored_in_part(self) -> None:
        self.secret("PEM", "first-of-the-key\r\nsecond-of-the-key\r\n")
        self.passes(stage("a", 'echo "V=$PEM" >> $STAGE_OUTPUT; echo W=$PEM >> $STAGE_OUTPUT',
                          outputs=["V", "W"], secrets=["PEM"]))
        self.assertEqual(self.files_with("of-the-key"), [])

    def test_a_secret_in_the_name_of_a_folder_is_not_stored(self) -> None:
        self.secret("PLACE", "../hidden-place")
        record = self.build(stage("a", {"sh": "true", "folder": "${PLACE}"}, secrets=["PLACE"]))
        self.assertEqual(record["result"], "failure")
        self.assertEqual(self.files_with("hidden-place"), [])

    def test_a_folder_that_is_missing_is_made_or_named(self) -> None:
        record = self.build(stage("a", {"sh": self.note("${PWD##*/}"), "folder": "absent"}))
        self.assertIn("absent", record["why"] or self.notes())


if __name__ == "__main__":
    main()
