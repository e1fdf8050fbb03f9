"""GitHub and GitLab, as stand-ins that refuse what their documentation says that they refuse."""

import hashlib
import hmac
import json
import re
import time
from urllib.parse import parse_qs, urlsplit

from farm_case import main, needs_sandbox
from pipeline_case import Keys, key, wait
from repository_case import Reply, RepositoryCase, Request


class Forge:
    kind: str
    root: str
    requests_path: str
    ref: str
    failed: str

    def __init__(self) -> None:
        self.statuses: list[Keys] = []
        self.requests: list[Keys] = []
        self.barred_until = 0.0
        self.early_calls = 0
        self.refuses_next = False

    def __call__(self, request: Request) -> Reply:
        url = urlsplit(request.path)
        if request.headers["Authorization"] != "Bearer forge-token":
            return 401, {}, {"message": "Bad credentials"}
        if url.path == f"{self.root}/{self.requests_path}" and request.command == "GET":
            page = int(parse_qs(url.query)["page"][0])  # Of one each, so that there are several.
            more = {"Link": '<http://forge.invalid/next>; rel="next"'}
            return 200, more if page < len(self.requests) else {}, self.requests[page - 1:page]
        found = re.fullmatch(re.escape(self.root) + "/statuses/([0-9a-f]{40})", url.path)
        if not found or request.headers["Content-Type"] != "application/json":
            return 404, {}, {"message": "Not Found"}
        self.early_calls += time.time() < self.barred_until
        if self.refuses_next:
            self.refuses_next, self.barred_until = False, time.time() + 2
            return self.rate_limit()
        status = json.loads(request.body) | {"commit": found[1]}
        if refusal := self.judge(status):
            return refusal
        self.statuses.append(status)
        return 201, {}, status

    def states(self, commit: str) -> list[str]:
        return [status["state"] for status in self.statuses if status["commit"] == commit]

    def judge(self, status: Keys) -> Reply | None:
        raise NotImplementedError

    def open_request(self, number: int, branch: str, is_fork: bool) -> None:
        raise NotImplementedError

    def sign(self, body: bytes, secret: str) -> dict[str, str]:
        raise NotImplementedError

    def rate_limit(self) -> Reply:
        raise NotImplementedError


class GitHub(Forge):
    kind, root, requests_path = "github", "/repos/team/shop", "pulls"
    ref, failed = "refs/pull/%d/head", "failure"

    def judge(self, status: Keys) -> Reply | None:
        text = status["description"]
        is_valid = (status["state"] in ("error", "failure", "pending", "success")
                    and len(text) <= 140 and max(text) <= "\uffff" and "context" in status)
        return None if is_valid else (422, {}, {"message": "Validation Failed"})

    def open_request(self, number: int, branch: str, is_fork: bool) -> None:
        self.requests.append({"number": number, "base": {"ref": "main", "repo": {"id": 1}},
                              "head": {"ref": branch, "repo": None if is_fork else {"id": 1}}})

    def sign(self, body: bytes, secret: str) -> dict[str, str]:
        digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return {"X-Hub-Signature-256": f"sha256={digest}"}

    def rate_limit(self) -> Reply:
        headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 4)}
        return 403, headers, {"message": "API rate limit exceeded"}


class GitLab(Forge):
    kind, root, requests_path = "gitlab", "/projects/team%2Fshop", "merge_requests"
    ref, failed = "refs/merge-requests/%d/head", "failed"

    def judge(self, status: Keys) -> Reply | None:
        status["context"] = status["name"]
        if "ref" not in status:  # As for a commit that is on no branch.
            return 404, {}, {"message": "404 References for commit Not Found"}
        if status["state"] == "pending" and self.states(status["commit"])[-1:] == ["pending"]:
            return 400, {}, {"message": "Cannot transition status via :enqueue from :pending"}
        states = "pending", "running", "success", "failed", "canceled", "skipped"
        is_valid = status["state"] in states and len(status["description"]) <= 255
        return None if is_valid else (400, {}, {"error": "state does not have a valid value"})

    def open_request(self, number: int, branch: str, is_fork: bool) -> None:
        self.requests.append({"iid": number, "source_branch": branch, "target_branch": "main",
                              "source_project_id": 1 + is_fork, "target_project_id": 1})

    def sign(self, body: bytes, secret: str) -> dict[str, str]:
        return {"X-Gitlab-Token": secret}

    def rate_limit(self) -> Reply:
        return 429, {"Retry-After": "3"}, b"Retry later"


class OnGitHub(RepositoryCase):
    make: type[Forge] = GitHub

    def on_forge(self, step: object = "true", token: str = "forge-token", **source: object) -> str:
        self.forge = self.make()
        self.token = self.new_secret(token)
        forge = {"kind": self.forge.kind, "api": self.serve(self.forge), "repository": "team/shop",
                 "token": self.token, "webhook_secret": self.new_secret("hook secret")}
        return self.watched(source={"forge": forge, **source},
                            steps=[{"sh": step} if isinstance(step, str) else step])

    def await_state(self, commit: str, state: str) -> Keys:
        wait(lambda: self.forge.states(commit)[-1:] == [state], f"the status {state}")
        return self.forge.statuses[-1]

    def test_only_a_webhook_with_the_signature_is_taken(self) -> None:
        job = self.on_forge()
        head = self.git("save second")
        body = b"x" * 25_000_000
        self.assertEqual(self.post(job, self.forge.sign(body, "other"), body), 401)
        self.assertIn("another secret", self.watch(job)["webhook"]["outcome"])
        self.assertEqual(self.post(job, {}), 401)
        for _ in range(2):
            self.assertEqual(self.post(job, self.forge.sign(body, "hook secret"), body), 202)
        self.built(job, head)
        self.assertEqual(len(self.builds(job)), 2)

    def test_a_status_fits_and_comes_after_the_wait_that_was_asked_for(self) -> None:
        job = self.on_forge({"name": "\U0001f680" + "é" * 60, "sh": self.gate() + "; false"})
        self.await_state(self.first, "pending")
        twin = self.submit(job)
        wait(lambda: bool(self.farm.show(twin)["state"] == "running"), "a second build")
        wait(lambda: not self.json("outbox"), "the second pending status")
        self.forge.refuses_next = True
        self.open()
        self.end(twin)
        wait(lambda: self.forge.states(self.first).count(self.forge.failed) == 2, "both results")
        status = self.await_state(self.first, self.forge.failed)
        self.assertEqual((status["context"], self.forge.early_calls), (f"drover/{job}", 0))
        self.assertRegex(status["target_url"], f"^{self.farm.url}/job/{job}/[12]/$")

    def test_a_wrong_token_is_shown_and_its_statuses_wait_for_the_right_one(self) -> None:
        job = self.on_forge(token="expired")
        self.built(job, self.first)
        wait(lambda: "401" in self.findings("stuck-outbox"), "the doctor's finding")
        self.secret(self.token, "forge-token")
        self.await_state(self.first, "success")
        self.assertEqual(self.forge.states(self.first), ["success"])

    @needs_sandbox
    def test_only_open_pull_requests_are_built_and_a_forks_waits(self) -> None:
        job = self.on_forge("echo =$CHANGE_ID $CHANGE_BRANCH", pull_requests=True, branches=[])
        head = self.git("git switch -qc topic; save topic")
        self.forge.open_request(2, "topic", False)
        self.forge.open_request(3, "topic", True)
        self.git("; ".join(f"git update-ref {self.forge.ref % n} HEAD" for n in (1, 2, 3)))
        self.hook(job)
        self.assertEqual(self.output(self.built(job, head, "PR-2")), ["2 topic"])
        held = self.queued(job, head, "PR-3")
        self.assertTrue(held["asks_for_commit"])
        self.forge.requests.pop()
        self.hook(job)
        self.assertEqual(self.end(key(held))["result"], "cancelled")
        self.assertEqual(len(self.builds(job)), 2)


class OnGitLab(OnGitHub):
    make = GitLab


main()
