"""Pipelines through Jenkins's API, with python-jenkins and curl."""

import subprocess
from typing import Any

from benchmarks.measure import until
from client_case import PATIENCE, ClientCase
from farm_case import main


def stage(name: str, script: str = "true", **keys: object) -> dict[str, object]:
    return {"name": name, "steps": [{"sh": script}], **keys}


class PipelineTest(ClientCase):
    def describe(self, job: str, number: int = 1) -> Any:
        """The request of get_build_stages, which Debian's python-jenkins is too old to have."""
        return self.get(f"/job/{job}/{number}/wfapi/describe/")

    def statuses(self, job: str) -> dict[str, str]:
        return {one["name"]: one["status"] for one in self.describe(job)["stages"]}

    def inputs(self, job: str) -> Any:
        return until(lambda: self.get(f"/job/{job}/1/wfapi/pendingInputActions") or None, job)

    def test_stages_have_the_statuses_of_jenkins(self) -> None:
        stages = [
            stage("passes"),
            stage("excused", "false", allow_failure=True),
            stage("fails", "exit 3"),
            stage("skipped"),
        ]
        self.finish("mixed", self.start(self.add_pipeline("mixed", *stages)))
        run = self.describe("mixed")
        self.assertEqual((run["id"], run["name"], run["status"]), ("1", "#1", "FAILED"))
        self.assertEqual(
            list(self.statuses("mixed").values()), ["SUCCESS", "FAILED", "FAILED", "NOT_EXECUTED"]
        )
        self.assertIn("3", run["stages"][2]["error"]["message"])
        self.assertEqual(run["stages"][0]["execNode"], "a1")
        self.assertEqual(self.get(run["_links"]["self"]["href"] + "/api/json"), run)

        self.farm.api("jobs/mixed/builds/1/retry", {})
        until(lambda: self.curl("/job/mixed/2/api/json").status == 200, "the retry", PATIENCE)
        [cause] = self.finish("mixed", 2)["actions"][0]["causes"]
        self.assertEqual(cause["shortDescription"], "Started by admin, as a retry of build 1")
        self.assertEqual(cause["userId"], "admin")
        self.assertEqual(self.get("/job/mixed/wfapi/runs"), [self.describe("mixed", 2), run])
        self.assertEqual(len(self.get("/job/mixed/wfapi/runs?since=%232")), 1)
        self.assertEqual(self.get("/job/mixed/wfapi")["runCount"], 2)
        self.assertTrue(self.server.get_job_info("mixed")["_class"].endswith(".WorkflowJob"))

    def test_a_job_without_stages_has_no_wfapi(self) -> None:
        self.finish("plain", self.start(self.farm.add_job("plain", "true")))
        for path in ["wfapi/runs", "1/wfapi/describe", "1/wfapi/pendingInputActions"]:
            self.assertEqual(self.curl(f"/job/plain/{path}").status, 404)

    def test_a_question_is_answered_once_by_a_token_that_may(self) -> None:
        asks = stage("ship", "echo shipped", approval="To ${TO}?", matrix={"TO": ["a/b", "c"]})
        self.start(self.add_pipeline("asks", stage("build"), asks, stage("later")))
        first, second = self.inputs("asks")
        self.assertEqual((first["id"], first["message"]), ("ship[TO=a/b]", "To a/b?"))
        self.assertEqual(self.describe("asks")["status"], "PAUSED_PENDING_INPUT")
        self.assertEqual(list(self.statuses("asks")), ["build", first["id"], second["id"]])

        owner = self.token("user", "owner", jobs=["asks"])
        for token, status in [
            (self.token("viewer", "onlooker"), 403),
            (self.token("user", "stranger", jobs=["other"]), 403),
            (owner, 200),
            (owner, 404),
        ]:
            self.assertEqual(self.curl(first["proceedUrl"], "-XPOST", token=token).status, status)
        self.assertEqual(self.curl("/job/asks/1/input/absent/abort", "-XPOST").status, 404)
        self.assertEqual(self.curl(second["abortUrl"], "-XPOST", token=owner).status, 200)
        self.assertEqual(self.finish("asks", 1)["result"], "ABORTED")
        self.assertEqual(self.statuses("asks")[first["id"]], "SUCCESS")
        self.assertEqual(self.statuses("asks")[second["id"]], "ABORTED")
        deeds = [entry["detail"] for entry in self.farm.api("audit") if entry["who"] == "owner"]
        self.assertEqual(deeds, [f"stage {one['id']} of build 1" for one in (second, first)])

    def test_a_build_that_begins_with_a_question_is_there_with_an_empty_log(self) -> None:
        self.start(self.add_pipeline("gated", stage("go", "echo gone", approval="Go?")))
        build = self.server.get_build_info("gated", 1)
        self.assertEqual((build["building"], build["artifacts"]), (True, []))
        self.assertEqual(self.curl("/job/gated/1/consoleText").body, b"")
        log = self.curl("/job/gated/1/logText/progressiveText")
        self.assertEqual((log.body, log.headers["x-text-size"]), (b"", ["0"]))
        self.assertEqual(log.headers["x-more-data"], ["true"])
        answer = self.curl("/job/gated/1/wfapi/inputSubmit?inputId=go", "-d", "json={}")
        self.assertEqual(answer.status, 200)
        self.assertEqual(self.finish("gated", 1)["result"], "SUCCESS")

    def test_a_build_that_skips_every_stage_is_a_success(self) -> None:
        job = self.add_pipeline("idle", stage("never", when='JOB_NAME == "other"'))
        self.assertEqual(self.finish(job, self.start(job))["result"], "SUCCESS")
        self.assertEqual(self.server.get_job_info(job, 2)["lastBuild"]["result"], "SUCCESS")
        self.assertEqual(self.curl("/job/idle/1/consoleText").body, b"")

    def test_each_running_stage_has_an_executor_and_the_log_grows_only_at_its_end(self) -> None:
        self.farm.add_agents(["a2"], "--labels", "arm")
        self.addCleanup(self.server.disable_node, "a2")
        stages = [
            stage(name, f"echo {name}; {self.gate(name)}; echo end", labels=labels, needs=[])
            for name, labels in [("one", "linux"), ("two", "linux"), ("three", "arm")]
        ]
        self.start(self.add_pipeline("wide", *stages))
        until(lambda: len(self.server.get_running_builds()) == 3, "three executors", PATIENCE)
        nodes = sorted(one["node"] for one in self.server.get_running_builds())
        self.assertEqual(nodes, ["a1", "a1", "a2"])

        log = bytearray()

        def read_on() -> bool:
            answer = self.curl(f"/job/wide/1/logText/progressiveText?start={len(log)}")
            log.extend(answer.body)
            self.assertEqual(answer.headers["x-text-size"], [str(len(log))])
            return "x-more-data" not in answer.headers

        for name in ["three", "one", "two"]:
            self.assertFalse(read_on())
            self.open_gate(name)
            until(lambda: self.statuses("wide")[name] == "SUCCESS", name, PATIENCE)  # noqa: B023
        until(read_on, "the log's end", PATIENCE)
        self.assertEqual(log.count(b"\nend\n"), 3)
        self.assertEqual(log, self.curl("/job/wide/1/consoleText").body)

    def test_artifacts_and_commits_come_from_every_stage_and_once_each(self) -> None:
        repository = self.farm.folder / "repository"
        git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run([*git, "init", "-q", repository], check=True)
        subprocess.run([*git, "commit", "-qm.", "--allow-empty"], cwd=repository, check=True)
        stages = [
            {
                "name": name,
                "steps": [{"git": {"url": str(repository)}}, {"sh": f"echo {name} | tee {files}"}],
                "artifacts": files.split(),
            }
            for name, files in [("first", "a both"), ("second", "both c")]
        ]
        job = self.add_pipeline("packs", *stages, stage("third", inputs=[]))
        build = self.finish(job, self.start(job))
        self.assertEqual([one["fileName"] for one in build["artifacts"]], ["a", "both", "c"])
        self.assertEqual(self.curl("/job/packs/1/artifact/both").body, b"second\n")
        self.assertEqual(sum("lastBuiltRevision" in action for action in build["actions"]), 1)
        self.assertEqual(build["changeSet"]["kind"], "git")
        [listed] = self.get("/job/packs/api/json?tree=builds[builtOn,artifacts[*]{2}]")["builds"]
        self.assertEqual((listed["builtOn"], listed["artifacts"]), ("a1", build["artifacts"][2:]))

    def test_a_job_and_its_parameters_are_described(self) -> None:
        choice = {"default": "b", "choices": ["a", "b"], "description": "Which one"}
        self.farm.add_job("told", "true", description="Tells", parameters={"A": choice, "B": ""})
        job = self.server.get_job_info("told")
        self.assertEqual(job["description"], "Tells")
        first, second = job["property"][0]["parameterDefinitions"]
        self.assertEqual(first["type"], "ChoiceParameterDefinition")
        self.assertEqual((first["choices"], first["description"]), (["a", "b"], "Which one"))
        self.assertEqual(first["defaultParameterValue"]["value"], "b")
        self.assertEqual(second["type"], "StringParameterDefinition")
        self.assertEqual(self.curl("/job/told/buildWithParameters", "-d", "A=c").status, 400)


if __name__ == "__main__":
    main()
