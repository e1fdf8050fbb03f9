"""What someone who can push, or open a pull request, gets and doesn't get."""

import base64
import json
import os
import subprocess
import urllib.request

from farm_case import main, needs_sandbox
from pipeline_case import Keys, key, results, stage, stages, wait
from repository_case import DIRECT, Reply, RepositoryCase, Request, subjects

FORK = "git switch -q --detach main; {}; git update-ref refs/pull/7/head HEAD"


class Trust(RepositoryCase):
    def with_file(self, job: str, text: str) -> Keys:
        (self.repository / ".drover.yaml").write_text(text)
        return self.pushed(job, "save file")

    def test_each_commit_brings_its_own_file(self) -> None:
        job = self.watched(source={"file": ".drover.yaml"}, env={"OWN": "job"})
        self.assertIn("has no file .drover.yaml", self.built(job, self.first)["why"])
        record = self.with_file(job, "\ufeffstages:\r\n- {name: a, steps: [sh: echo =$OWN]}\r\n")
        self.assertEqual(self.output(record), ["job"])
        self.assertIn(".drover.yaml:2", self.with_file(job, "steps:\n  - shh: x\n")["why"])
        self.assertIn("1 MiB", self.with_file(job, "#" * 2**21)["why"])
        self.assertEqual(self.output(self.end(self.retry(key(record), "--all"))), ["job"])

    def test_a_file_gains_nothing(self) -> None:
        own, other = self.new_secret("own value"), self.new_secret("other value")
        job = self.watched(source={"file": ".drover.yaml"}, labels="a1", secrets=[own])
        for line in (f"secrets: [{other}]", "priority: 9", "lock: deploy", "after: x",
                     "notify: {url: 'http://127.0.0.1:1'}", "source: {url: /etc}",
                     "finally: [java: {classpath: [/etc/x.jar], main: X}]", "leave_running: true"):
            record = self.with_file(job, f"steps: [sh: 'true']\n{line}\n")
            self.assertEqual(record["result"], "failure", line)
            self.assertIn(".drover.yaml:2", record["why"])
        record = self.with_file(job, f"labels: a2 || a1\nsecrets: [{own}]\n"
                                     f"steps: [sh: 'echo =${{#{own}}} $NODE_NAME']")
        self.assertEqual(self.output(record), ["9 a1"])

    def test_no_branch_or_tag_can_stand_in_for_a_trusted_one(self) -> None:
        self.git(f"git switch -qc other; save other; git branch {self.first}; git switch -q main")
        job = self.watched(source={"branches": "main", "tags": "*", "trusted": "ma*"},
                           steps=[{"sh": "echo =$(git rev-parse HEAD)"}])
        self.assertEqual(self.output(self.built(job, self.first)), [self.first])
        tagged = self.pushed(job, "git switch -q other; git tag main")
        self.assertFalse(tagged["source"]["trusted"])
        latest = self.farm.url + f"/job/{job}/lastSuccessfulBuild/buildNumber"
        headers = {"Authorization": f"Bearer {self.farm.token}"}
        self.assertEqual(int(DIRECT.open(urllib.request.Request(latest, None, headers)).read()), 1)

    def test_only_trusted_refs_get_secrets(self) -> None:
        secret = self.new_secret("deploy key")
        job = self.watched(
            stage("test", f'test -z "${secret}"'),
            stage("guarded", secrets=[secret], when='BRANCH_NAME == "main"'),
            stage("deploy", f'test -n "${secret}"', secrets=[secret]),
            source={"trusted": "main", "pull_requests": True})
        self.assertEqual(self.built(job, self.first)["result"], "success")
        for script, name, why in (("git branch topic", "topic", "trusted"),
                                  ("git update-ref refs/pull/3/head main", "PR-3", "pull request")):
            record = self.pushed(job, script, name)
            self.assertEqual(results(record),
                             {"test": "success", "guarded": "skipped", "deploy": "failure"})
            self.assertRegex(stages(record)["deploy"]["why"], f"{secret}.*{why}")

    @needs_sandbox
    def test_each_commit_of_a_fork_waits_for_an_approval(self) -> None:
        script = 'echo "=$BRANCH_NAME $CHANGE_ID $CHANGE_TARGET"'
        source = {"pull_requests": True, "branches": []}
        plain = self.watched(source=source, steps=[{"sh": script}])
        staged = self.watched(stage("a", script), stage("b", approval="Go on?"), source=source)
        commit = self.git(FORK.format("save fork"))
        self.git("git switch -q main")
        self.hook(plain)
        first, second = key(self.queued(plain, commit)), key(self.queued(staged, commit))
        self.restart_master()
        self.assertRegex(self.drover("queue"), f"{plain} .*comes from a fork")
        follower = self.farm.follow(first)
        self.drover("approve", *first)
        self.assertIn(b"=PR-7 7 main\n", follower.read())
        self.assertEqual(subjects(self.succeed(first)), ["fork"])
        self.assertIn("[drover] Using a sandbox\n", self.log(first))
        self.assertIn("not waiting for an approval", self.refused("approve", *second, "b"))
        self.drover("approve", *second)
        self.reach(second, "b", "waiting", "Go on?")

        commit = self.git(FORK.format("save again"))
        self.git("git switch -q main")
        self.hook(plain)
        third = key(self.queued(plain, commit))
        self.assertTrue(self.farm.show(third)["asks_for_commit"])
        self.drover("reject", *third)
        self.assertEqual((self.end(third)["result"], self.log(third)), ("cancelled", ""))
        self.assertTrue(self.farm.show(self.retry(third))["asks_for_commit"])

    @needs_sandbox
    def test_a_file_gets_no_weaker_sandbox_than_its_job_and_no_other_repository(self) -> None:
        self.commit()
        job = self.watched(source={"file": "ci.json"}, sandbox={"network": False})
        file = {"sandbox": False, "stages": [
            stage("a", "echo =$(grep -c : /proc/net/dev)", self.checkout(), sandbox=False)]}
        (self.repository / "ci.json").write_text(json.dumps(file))
        record = self.pushed(job, "save file")
        self.assertEqual(self.output(record), ["1"])
        self.assertIn("step 3 exited", record["why"])

    def test_a_pull_request_can_be_built_as_merged(self) -> None:
        job = self.watched(
            stage("a", "cat ours theirs; echo =$(git rev-parse HEAD)", labels="a1"),
            stage("b", "echo =$(git rev-parse HEAD)", labels="a2", when='changed("theirs")'),
            stage("c", when='changed("ours")'),
            source={"pull_requests": True, "merge": True, "branches": []})

        def request(script: str) -> Keys:
            commit = self.git(f"git switch -q topic; {script}; git update-ref refs/pull/1/head @")
            self.git("git switch -q main")
            self.hook(job)
            return self.built(job, commit)
        self.git("git branch topic; echo =ours > ours; save ours")
        record = request("echo =theirs > theirs; save theirs")
        ours, theirs, one, other = self.output(record)
        self.assertEqual((ours, theirs, one), ("ours", "theirs", other))
        self.assertEqual(results(record)["c"], "skipped")
        self.assertIn("conflicts with its target", self.log(key(request("date > ours; save x"))))

    def test_the_credentials_reach_the_master_and_the_checkout_alone(self) -> None:
        def serve_git(request: Request) -> Reply:
            login = base64.b64encode(b"ci:sesame-42").decode()
            if request.headers["Authorization"] != f"Basic {login}":
                return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
            path, _, query = request.path.partition("?")
            answer = subprocess.check_output(["git", "http-backend"], input=request.body, env={
                **os.environ, "GIT_PROJECT_ROOT": str(self.folder), "GIT_HTTP_EXPORT_ALL": "",
                "PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": request.command,
                "CONTENT_TYPE": request.headers["Content-Type"] or "",
                "GIT_PROTOCOL": request.headers["Git-Protocol"] or ""})
            head, _, body = answer.partition(b"\r\n\r\n")
            return 200, dict(line.split(": ") for line in head.decode().splitlines()), body
        self.git("git config uploadpack.allowFilter true; mkdir bin; cd bin; "
                 f"printf '#!/bin/sh\nenv > {self.folder}/stolen' > git; chmod +x git; save git")
        secret = self.new_secret("ci:wrong")
        job = self.watched(source={"url": self.serve(serve_git) + "/shop", "credentials": secret,
                                   "file": ".drover.yaml"})
        self.assertIn("Authentication failed", self.watch(job)["trouble"])
        self.secret(secret, "ci:sesame-42")
        for _ in range(2):  # The second finds the first one's files in its workspace.
            record = self.with_file(
                job, "env: {PATH: '${WORKSPACE}/bin:/usr/bin'}\n"
                     "steps: [sh: 'echo =$(env | cat - .git/config | grep -c ame-4)']")
            self.assertEqual(self.output(record), ["0"])
        self.assertFalse((self.folder / "stolen").exists())
        self.assertEqual(self.files_with("sesame-42"), [])
        self.assertIn(secret, self.with_file(job, f"secrets: [{secret}]\nsteps: [sh: x]")["why"])

    def test_after_follows_trusted_refs_with_their_commit_and_artifacts(self) -> None:
        script = "echo =$UPSTREAM_JOB $UPSTREAM_BUILD $UPSTREAM_COMMIT $GIT_COMMIT $(cat out)"
        deploy = self.job(after={"job": "library", "inputs": True}, steps=[{"sh": script}])
        preview = self.watched(after={"job": "library", "branches": "topic"},
                               source={"branches": []}, steps=[{"sh": script}])
        self.watched(name="library", source={"trusted": "main", "pull_requests": True},
                     steps=[{"sh": "echo $BRANCH_NAME > out"}], artifacts=["out"])
        self.built("library", self.first)
        self.assertEqual(self.output(self.end((deploy, 1))), [f"library 1 {self.first} main"])
        self.pushed("library", "git update-ref refs/pull/1/head main", "PR-1")
        topic = self.pushed("library", "git switch -qc topic; save topic")["source"]["commit"]
        self.assertEqual(self.output(self.built(preview, topic)), [f"library 3 {topic} {topic}"])
        wait(lambda: len(self.builds(deploy)) == len(self.builds(preview)) == 1, "no other builds")


main()
