"""The requests of gojenkins 1.2.0, which neither Debian nor conda-forge has.

It ends the path of each GET with a slash, and doubles the one before a build's number.
"""

import subprocess
from typing import Any

from client_case import ClientCase
from farm_case import main


class GojenkinsTest(ClientCase):
    def post(self, path: str, *options: str) -> int:
        """It follows redirects, and reads the last answer as JSON unless that is empty."""
        crumb = self.get("/crumbIssuer/api/json/api/json")
        header = f"{crumb['crumbRequestField']}: {crumb['crumb']}"
        answer = self.curl(path, "-L", "-H", header, *(options or ["-d", ""]))
        self.assertEqual(answer.body, b"")
        return answer.status

    def build(self, job: str) -> Any:
        return self.get(f"/job/{job}//1/api/json?depth=1")

    def test_it_starts_a_build_and_reads_its_log_and_artifacts(self) -> None:
        script = 'mkdir -p out; echo "$A" | tee "out/a b"'
        self.farm.add_job("packs", script, parameters={"A": ""}, artifacts=["out/*"])
        self.assertEqual(self.post("/job/packs/buildWithParameters", "-d", "A=simple"), 201)
        self.assertEqual(self.post("/job/packs/buildWithParameters", "-F", 'json={"A":"x"}'), 201)
        for number, text in [(1, b"simple\n"), (2, b"x\n")]:
            self.farm.finish(("packs", number))
            base = f"/job/packs//{number}"
            self.assertEqual(self.curl(f"{base}/artifact/out/a%20b/").body, text)
            self.assertIn(text, self.curl(f"{base}/consoleText/").body)
            self.assertIn(text, self.curl(f"{base}/logText/progressiveText/?start=0").body)
        self.assertEqual(self.curl("/job/packs//1/artifact/out/").status, 404)
        self.assertIsNone(self.build("packs")["changeSet"]["kind"])

    def test_each_change_ends_in_a_200(self) -> None:
        item = self.server.build_job(self.farm.add_job("waits", "true", labels="nowhere"))
        self.assertEqual(self.post(f"/queue/cancelItem?id={item}"), 200)
        self.assertTrue(self.get(f"/queue/item/{item}/api/json")["cancelled"])
        self.start(self.farm.add_job("held", self.gate("never")))
        self.assertEqual(self.post("/job/held//1/stop"), 200)
        self.assertEqual(self.finish("held", 1)["result"], "ABORTED")
        for path in ["/job/held/disable", "/job/held/enable", *["/computer/a1/toggleOffline"] * 2]:
            self.assertEqual(self.post(path), 200)

    def test_causes_and_jobs_lead_upstream_and_downstream(self) -> None:
        self.farm.add_job("up", "true")
        self.farm.add_job("down", "true", after=["up"])
        self.farm.finish(self.farm.submit("up"))
        self.farm.finish(("down", 1))
        [user], [upstream] = (self.build(job)["actions"][0]["causes"] for job in ["up", "down"])
        self.assertEqual((user["userId"], user["userName"]), ("admin", "admin"))
        self.assertNotIn("upstreamProject", user)
        self.assertEqual(upstream, {
            "_class": "hudson.model.Cause",
            "shortDescription": "Started by after up#1",
            "upstreamProject": "up", "upstreamBuild": 1, "upstreamUrl": "job/up/",
        })
        for job, above, below in [("up", [], ["down"]), ("down", ["up"], [])]:
            found = self.get(f"/job/{job}/api/json?depth=8")
            self.assertEqual([one["name"] for one in found["upstreamProjects"]], above)
            self.assertEqual([one["name"] for one in found["downstreamProjects"]], below)
        tree = self.get("/job/up/api/json?tree=downstreamProjects[lastBuild[number]]")
        self.assertEqual(tree["downstreamProjects"][0]["lastBuild"]["number"], 1)

    def test_a_build_with_a_commit_has_a_change_set_of_git(self) -> None:
        repository = self.farm.folder / "repository"
        git = ["git", "-C", str(repository), "-c", "user.name=A", "-c", "user.email=a@example.org"]
        repository.mkdir()
        subprocess.run([*git, "init", "-qb", "main"], check=True)
        subprocess.run([*git, "commit", "-qm", "First", "--allow-empty"], check=True)
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        self.farm.add_job("clones", {"git": {"url": repository.as_uri(), "ref": "main"}})
        self.farm.finish(self.farm.submit("clones"))
        for build in [self.build("clones"), self.get("/job/clones/api/json?depth=1")["lastBuild"]]:
            self.assertEqual(build["changeSet"]["kind"], "git")
            self.assertEqual(build["actions"][-1]["lastBuiltRevision"]["SHA1"], commit)


if __name__ == "__main__":
    main()
