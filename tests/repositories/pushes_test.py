"""Which pushes get builds, and what those builds know."""

import socket
import subprocess

from benchmarks.farm import PROGRAM
from farm_case import main
from pipeline_case import key, results, stage, wait
from repository_case import RepositoryCase, subjects


class Pushes(RepositoryCase):
    def names(self, job: str) -> list[str]:
        return [build["source"]["name"] for build in self.builds(job)]

    def test_a_new_job_builds_each_matching_branch_and_only_later_tags(self) -> None:
        self.git("git branch release/1; git branch other; git tag v0")
        job = self.watched(source={"branches": ["main", "release/*"], "tags": "v*"},
                           steps=[{"sh": 'echo "=$BRANCH_NAME,$TAG_NAME,$GIT_COMMIT"'}])
        self.built(job, self.first, "release/1")
        tagged = self.pushed(job, "git tag -am release v1; git tag w1", "v1")
        self.assertEqual(self.output(tagged), [f"v1,v1,{self.first}"])
        self.assertEqual(self.hook(job), "there was nothing new")
        self.assertEqual(self.names(job), ["main", "release/1", "v1"])

    def test_polling_builds_what_was_pushed_while_the_master_was_down(self) -> None:
        job = self.watched(source={"poll": "1s"})
        self.built(job, self.first)
        self.farm.kill_master()
        head = self.git("save two; save three")
        self.farm.start_master()
        self.assertEqual(subjects(self.built(job, head)), ["three", "two"])
        self.restart_master()
        self.hook(job)
        self.assertEqual(len(self.builds(job)), 2)

    def test_a_newer_push_replaces_a_queued_build_and_takes_its_changes(self) -> None:
        job = self.watched()
        self.built(job, self.first)
        self.drover("queue", "pause")
        self.addCleanup(self.drover, "queue", "resume")
        asked = self.submit(job)
        for subject in "abc":
            head = self.git(f"save {subject}")
            self.hook(job)
        self.queued(job, head)
        self.drover("queue", "resume")
        self.assertEqual(subjects(self.built(job, head)), ["c", "b", "a"])
        self.succeed(asked)
        self.assertEqual([build["why"] for build in self.builds(job)[2:4]],
                         ["cancelled by a newer push before it started"] * 2)

    def test_a_running_build_is_cancelled_only_on_request(self) -> None:
        patient = self.watched(steps=[{"sh": self.gate("one")}])
        hasty = self.watched(source={"cancel_running": True}, steps=[{"sh": self.gate("two")}])
        self.arrival("one")
        self.arrival("two")
        head = self.git("save second")
        self.hook(patient)
        self.assertEqual(self.built(hasty, self.first)["result"], "cancelled")
        self.open("all gates")
        self.assertEqual(self.built(patient, self.first)["result"], "success")
        self.assertEqual(self.built(hasty, head)["result"], "success")
        watchers = [actor for actor in self.json("actors", "--kind", "watcher")
                    if actor["state"]["url"] == str(self.repository)]
        self.assertEqual([actor["state"]["jobs"] for actor in watchers], [2])

    def test_a_forced_push_is_built_and_a_deleted_branch_is_not(self) -> None:
        self.git("save second; git branch topic")
        job = self.watched()
        self.built(job, self.git("true"), "topic")
        forced = self.pushed(job, "git reset -q --hard HEAD~; git branch -qD topic; save other")
        self.assertEqual(subjects(forced), ["other"])
        self.pushed(job, "git branch topic/again", "topic/again")
        self.assertEqual(self.names(job), ["main", "topic", "main", "topic/again"])

    def test_a_branch_named_like_a_command_stays_text_and_has_its_own_workspace(self) -> None:
        name = "fix/$(touch${IFS}x);é"
        job = self.watched(steps=[{"sh": 'echo "=$BRANCH_NAME"; ls | sed s/^/=/; touch left'}])
        self.built(job, self.first)
        self.assertEqual(self.output(self.pushed(job, f"git branch '{name}'", name)), [name])
        self.assertEqual(len(self.builds(job, name)), 1)
        self.assertEqual(self.output(self.pushed(job, "save again")), ["main", "left"])

    def test_a_skipped_commit_is_among_the_next_builds_changes(self) -> None:
        job = self.watched()
        self.built(job, self.first)
        self.git("save 'docs [Skip CI]'")
        self.assertIn("asks to be skipped", self.hook(job))
        self.assertEqual(subjects(self.pushed(job, "save code")), ["code", "docs [Skip CI]"])
        self.assertEqual(len(self.builds(job)), 2)

    def test_a_thousand_tags_and_a_tag_of_a_file_queue_nothing(self) -> None:
        job = self.watched(source={"branches": [], "tags": "*"})
        self.git(f"seq 1000 | sed 's|.*|create refs/tags/t& {self.first}|' "
                 "| git update-ref --stdin")
        self.assertIn("1000 tags came at once", self.hook(job))
        self.assertIn("drover jobs show", self.refused("logs", job))
        self.git("git tag key $(echo key | git hash-object -w --stdin)")
        self.pushed(job, "git tag v1", "v1")
        self.assertEqual(self.names(job), ["v1"])
        self.assertIn("key names no commit", self.drover("jobs", "show", job))

    def test_changed_counts_from_the_refs_last_build(self) -> None:
        job = self.watched(stage("docs", when='changed("docs/**")', needs=[]),
                           stage("code", when='changed("src/**")', needs=[]))
        self.assertEqual(set(results(self.built(job, self.first)).values()), {"success"})
        record = self.pushed(job, "mkdir docs; echo > docs/é; save docs; save nothing")
        self.assertEqual(results(record), {"docs": "success", "code": "skipped"})
        self.assertEqual(set(results(self.end(self.submit(job))).values()), {"success"})

    def test_stages_check_out_the_builds_commit_wherever_the_branch_is_by_then(self) -> None:
        head = self.git("echo =old > file; save old")
        job = self.watched(stage("one", self.gate(), labels="a1"),
                           stage("two", "cat file", labels="a2", lock="${BRANCH_NAME}${TAG_NAME}"),
                           stage("bare", "test ! -e .git", checkout=False, clean=True))
        self.arrival()
        self.git("echo =new > file; save new")
        self.open()
        record = self.built(job, head)
        self.assertEqual((record["result"], self.output(record)), ("success", ["old"]))
        self.assertEqual(record["stages"][1]["lock"], "main")

    def test_a_shared_workspace_is_checked_out_once(self) -> None:
        head = self.git("echo =pushed > file; save file")
        job = self.watched(stage("edit", "echo =edited > file"), stage("read", "cat file"),
                           workspace="shared")
        self.assertEqual(self.output(self.built(job, head)), ["edited"])

    def test_a_user_can_run_any_ref(self) -> None:
        head = self.git("git tag old; git switch -qc topic; save topic")
        job = self.watched(source={"branches": []}, steps=[{"sh": "git rev-parse HEAD"}])
        for ref, commit in ("main", self.first), ("old", self.first), (head, head), ("", head):
            self.assertIn("\n" + commit, self.drover("run", job, *(["--ref", ref] if ref else [])))
        self.assertIn('no branch, tag or pull request "mian"',
                      self.refused("run", job, "--ref", "mian"))
        self.assertIn("no refs", self.refused("run", self.job(stage("a")), "--ref", "main"))

    def test_a_busy_branch_pushes_out_only_its_own_builds(self) -> None:
        self.git("git branch busy")
        job = self.watched(keep={"builds": 1})
        self.built(job, self.first, "main")
        self.git("git switch -q busy")
        for _ in range(3):
            last = self.pushed(job, "save more")
        wait(lambda: len(self.builds(job)) == 2, "retention")
        self.assertEqual([key(build) for build in self.builds(job)], [(job, 1), key(last)])

    def test_a_repository_that_is_away_or_empty_deletes_nothing(self) -> None:
        job = self.watched()
        self.built(job, self.first)
        (self.repository / ".git/refs/heads/main").rename(self.repository / ".git/away")
        self.assertEqual(self.hook(job), "it lists no refs")
        self.repository.rename(self.folder / "away")
        self.assertIn("git says", self.hook(job))
        self.assertIn(str(self.repository), self.findings("failing-repository"))
        self.assertIn("can't read its source", self.refused("run", job))
        (self.folder / "away").rename(self.repository)
        self.git("mv .git/away .git/refs/heads/main")
        self.assertEqual(self.hook(job), "there was nothing new")
        self.assertNotIn(str(self.repository), self.findings("failing-repository"))

    def test_a_damaged_clone_is_made_anew(self) -> None:
        before = set(self.farm.home.glob("repositories/*"))
        job = self.watched()
        self.built(job, self.first)
        clone, = set(self.farm.home.glob("repositories/*")) - before
        (clone / "HEAD").write_text("damaged")
        head = self.git("save second")
        self.assertIn("git says", self.hook(job))
        wait(lambda: "git says" not in self.hook(job), "a look that works")
        self.assertEqual(subjects(self.built(job, head)), ["second"])

    def test_repositories_that_hang_hold_up_nothing_else(self) -> None:
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        url = f"git://127.0.0.1:{silent.getsockname()[1]}"
        files = [self.file(source={"url": f"{url}/{n}"}, steps=[{"sh": "true"}]) for n in range(70)]
        self.drover("jobs", "add", *files)
        silent.settimeout(30)
        callers = [self.enterContext(silent.accept()[0]) for _ in files]
        self.built(self.watched(), self.first)
        for file in files:
            self.drover("jobs", "remove", file.stem)
        for caller in callers:  # Their git processes are ended.
            caller.settimeout(30)
            while caller.recv(1000):
                pass

    def test_a_webhook_without_a_forge_needs_a_user_who_may_run_the_job(self) -> None:
        job = self.watched()
        for limits, status in (({"role": "viewer"}, 401), ({"role": "user", "jobs": ["x"]}, 401),
                               ({"role": "user", "jobs": [job]}, 202)):
            token = self.farm.api("tokens", limits)["token"]
            self.assertEqual(self.post(job, {"Authorization": f"Bearer {token}"}), status)
        self.assertEqual((self.post(job, {}), self.post("no-such-job", {})), (401, 401))
        self.assertRegex(self.drover("jobs", "show", job), "last webhook .*refused: it had no")

    def test_the_file_that_init_writes_builds_a_push(self) -> None:
        def init() -> int:
            return subprocess.run([PROGRAM, "jobs", "init", "shop"], cwd=self.folder,
                                  capture_output=True).returncode
        self.assertEqual((init(), init()), (0, 1))
        self.drover("jobs", "add", self.folder / "shop.yaml")
        self.assertEqual(self.built("shop", self.first)["result"], "success")


main()
