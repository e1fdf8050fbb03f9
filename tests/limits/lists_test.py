"""How many builds are listed, searched, queued and pinned. The store is filled directly."""

import json
from typing import Any

from farm_case import main
from limit_case import LimitCase
from pipeline_case import stage


class Lists(LimitCase):
    def setUp(self) -> None:
        super().setUp()
        self.start()

    def history(self, total: int, *steps: object, **keys: object) -> None:
        """Of the job `job`."""
        self.farm.add_agents(["a"])
        self.end(self.farm.submit(self.farm.add_job("job", *steps, keep={"builds": total}, **keys)))
        self.repeat_build("job", total)

    def jenkins(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def test_jenkins_sees_a_jobs_latest_builds(self) -> None:
        self.history(10_001, "true")
        with self.stopped_store() as store:
            for number, result in (1, "failure"), (2, "unstable"):
                store.execute("UPDATE builds SET outcome = json_set(outcome, '$.result', ?) "
                              "WHERE number = ?", [result, number])
        fields = "builds", "allBuilds", "firstBuild", "lastFailedBuild", "lastUnstableBuild"
        job = self.jenkins("/job/job/api/json?tree=" + ",".join(f"{f}[number]" for f in fields))
        self.assertEqual([build["number"] for build in job["builds"]], [*range(10_001, 9901, -1)])
        self.assertEqual([build["number"] for build in job["allBuilds"]], [*range(10_001, 1, -1)])
        self.assertEqual((job["firstBuild"]["number"], job["lastUnstableBuild"]["number"]), (2, 2))
        self.assertIsNone(job["lastFailedBuild"])

    def test_jenkins_sees_ten_runs_and_no_deeper_than_eight(self) -> None:
        self.history(11, stages=[stage("a")])
        self.assertEqual([run["id"] for run in self.jenkins("/job/job/wfapi/runs")],
                         [str(number) for number in range(11, 1, -1)])
        shallow, deepest, deeper = (self.jenkins(f"/api/json?depth={depth}") for depth in (1, 8, 9))
        self.assertNotEqual(shallow, deepest)
        self.assertEqual(deeper, deepest)

    def test_jenkins_sees_the_latest_ten_thousand_of_the_queue(self) -> None:
        self.farm.submit(self.farm.add_job("job", "true"))
        self.repeat_build("job", 10_001)
        items = self.jenkins("/queue/api/json?tree=items[id]")["items"]
        self.assertEqual(sorted(item["id"] for item in items), [*range(2, 10_002)])

    def test_builds_by_result_or_agent_are_among_the_latest_twenty_thousand(self) -> None:
        self.history(20_001, "true")
        for query in "result=success", "agent=a":
            self.assertEqual([build["id"] for build in self.farm.api(f"builds?{query}&before=4")],
                             [3, 2], query)
        self.assertEqual(len(self.farm.api("jobs/job/builds?result=success&before=4")), 3)

    def test_after_adds_nothing_to_a_thousand_queued_builds(self) -> None:
        self.farm.add_job("first", "true")
        self.farm.submit(self.farm.add_job("second", "true", labels="nowhere", after=["first"]))
        self.repeat_build("second", 999)
        self.farm.add_agents(["a"])
        for _ in range(2):
            self.farm.finish(self.farm.submit("first"))
            self.assertEqual(self.farm.api("jobs/second/builds?limit=1")[0]["number"], 1000)
        self.await_words("first#2 starts no build of second, which has 1000 queued",
                         self.master_output)
        self.assertNotIn("first#1 starts no build", self.master_output())

    def test_a_job_has_five_hundred_pins_which_count_towards_what_it_keeps(self) -> None:
        self.history(503, "true")
        with self.stopped_store() as store:
            store.execute("UPDATE builds SET is_pinned = number BETWEEN 4 AND 502")
        self.farm.cli("pin", "job", 503)
        self.assertIn("500 pinned builds at most", self.said("pin", "job", 3))
        with self.stopped_store() as store:
            store.execute("UPDATE builds SET finished_at = finished_at - 60000")
            store.execute("UPDATE refs SET finished_builds = 503")
            store.execute("UPDATE jobs SET keep_builds = 501")
        self.await_words("(3,)", lambda: tuple(
            build["number"] for build in self.farm.api("jobs/job/builds?before=4")))


main()
