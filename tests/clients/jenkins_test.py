"""Jenkins's API through the real python-jenkins and curl, against a real master and agent."""

from benchmarks.measure import until
from client_case import PATIENCE, ClientCase
from farm_case import main


class ClientsTest(ClientCase):
    def test_a_client_starts_a_build_and_reads_all_about_it(self) -> None:
        server = self.server
        self.assertTrue(server.wait_for_normal_op(PATIENCE))
        self.assertEqual(server.get_whoami()["id"], "admin")
        self.farm.add_job("greet", 'echo "hello $WHO"', parameters={"WHO": "all"})
        self.assertEqual(server.get_job_info("greet")["color"], "notbuilt")
        self.assertFalse(server.job_exists("absent"))

        build = self.finish("greet", self.start("greet", WHO="é & +"))
        self.assertEqual((build["result"], build["building"]), ("SUCCESS", False))
        self.assertEqual(build["url"], f"{self.farm.url}/job/greet/1/")
        self.assertEqual(build["estimatedDuration"], build["duration"])
        self.assertEqual(build["actions"][0]["parameters"][0]["value"], "é & +")
        self.assertEqual(server.get_queue_item(build["queueId"])["task"]["name"], "greet")
        self.assertIn("hello é & +\n", server.get_build_console_output("greet", 1))
        self.assertIn(("greet", "blue"), [(job["name"], job["color"]) for job in server.get_jobs()])
        [definition] = server.get_job_info("greet")["property"][0]["parameterDefinitions"]
        self.assertEqual(definition["defaultParameterValue"]["value"], "all")

        server.disable_job("greet")
        self.assertFalse(server.get_job_info("greet")["buildable"])
        self.assertEqual(self.curl("/job/greet/build", "-XPOST").status, 409)
        server.enable_job("greet")
        self.assertTrue(server.get_job_info("greet")["buildable"])
        server.delete_job("greet")

    def test_permalinks_trees_and_depths_pick_from_the_history(self) -> None:
        self.farm.add_job("mixed", 'exit "$CODE"', parameters={"CODE": "0"})
        for code in "100111":
            self.finish("mixed", self.start("mixed", CODE=code))
        job = self.server.get_job_info("mixed")
        self.assertEqual((job["color"], job["nextBuildNumber"]), ("red", 7))
        links = {"firstBuild": 1, "lastSuccessfulBuild": 3, "lastFailedBuild": 6, "lastBuild": 6}
        for link, number in links.items():
            self.assertEqual(job[link]["number"], number)
            self.assertEqual(self.get(f"/job/mixed//{link}/api/json/")["number"], number)
        self.assertEqual(self.curl("/job/mixed/lastUnstableBuild/api/json").status, 404)

        self.assertNotIn("result", job["builds"][0])
        self.assertEqual(self.server.get_job_info("mixed", 1)["builds"][0]["result"], "FAILURE")
        ranges = {"{1,3}": [5, 4], "{4,}": [2, 1], "{,1}": [6], "{2}": [4], "{5,99}": [1]}
        for part, numbers in ranges.items():
            tree = self.get(f"/job/mixed/api/json?tree=allBuilds[number,unknown]{part}")
            self.assertEqual(set(tree), {"_class", "allBuilds"})
            kind = "hudson.model.FreeStyleBuild"
            self.assertEqual(tree["allBuilds"], [{"_class": kind, "number": n} for n in numbers])
        self.assertIn("result", self.get("/job/mixed/api/json?tree=lastBuild[*]")["lastBuild"])
        for tree in ["", "a[", "a]", "a,,b", "a{}", "a{x}", "a[" * 99 + "a" + "]" * 99]:
            self.assertEqual(self.curl(f"/api/json?tree={tree}").status, 400, tree)

    def test_running_and_finished_builds_are_listed_in_one_order(self) -> None:
        self.farm.add_job("both", f'[ -z "$HOLD" ] || {self.gate("both")}', parameters={"HOLD": ""})
        self.finish("both", self.start("both", HOLD=""))
        self.start("both", HOLD="yes")
        self.finish("both", self.start("both", HOLD=""))
        job = self.server.get_job_info("both")
        self.assertEqual([build["number"] for build in job["builds"]], [3, 2, 1])
        self.assertEqual(job["color"], "blue_anime")
        self.open_gate("both")
        self.finish("both", 2)

    def test_a_queued_build_is_an_item_and_not_yet_a_build(self) -> None:
        self.farm.add_job("waits", "true", labels="nowhere")
        item = self.server.build_job("waits")
        [waiting] = [one for one in self.server.get_queue_info() if one["id"] == item]
        self.assertIn("nowhere", waiting["why"])
        self.assertNotIn("executable", waiting)
        self.assertEqual(set(waiting["task"]), {"_class", "name", "url", "color"})
        job = self.server.get_job_info("waits")
        self.assertEqual((job["inQueue"], job["builds"], job["lastBuild"]), (True, [], None))
        self.assertEqual(self.curl("/job/waits/1/api/json").status, 404)

        self.server.cancel_queue(item)
        self.assertTrue(self.server.get_queue_item(item)["cancelled"])
        self.assertEqual(self.server.get_build_info("waits", 1)["result"], "NOT_BUILT")
        self.assertIsNone(self.server.get_job_info("waits")["lastBuild"])
        self.assertEqual(self.curl(f"/queue/item/{item + 1}/api/json").status, 404)

    def test_a_long_queue_is_listed_whole_or_in_a_range(self) -> None:
        job = self.farm.add_job("crowd", "true", labels="nowhere")
        ids = [self.farm.api(f"jobs/{job}/builds", {})["id"] for _ in range(110)][::-1]

        def listed(part: str) -> list[int]:
            return [one["id"] for one in self.get(f"/queue/api/json?tree=items[id]{part}")["items"]]

        self.assertEqual(listed("")[:110], ids)
        self.assertEqual(listed("{99,102}"), ids[99:102])
        self.assertEqual(listed("{1000000000000,}"), [])

    def test_parameters_come_in_a_query_a_form_or_json(self) -> None:
        self.farm.add_job("forms", "true", labels="nowhere", parameters={"A": "0", "B": "0"})
        as_json = 'json={"parameter": [{"name": "A", "value": "1 2"}]}'
        for target, *options in [
            ["buildWithParameters?A=1+2&token=t&delay=0sec", "-XPOST"],
            ["buildWithParameters", "--data-urlencode", "A=1 2"],
            ["buildWithParameters/", "-F", "B=0", "-F", "A=1 2"],
            ["build", "--data-urlencode", as_json],
            ["build", "--form-string", as_json],
        ]:
            answer = self.curl(f"/job/forms/{target}", *options)
            self.assertEqual(answer.status, 201, answer.body)
            item = answer.headers["location"][0].removeprefix(self.farm.url)
            self.assertEqual(self.get(f"{item}api/json")["params"], "\nA=1 2\nB=0")
        for *options, complaint in [
            ["-d", "C=1", "no parameter"],
            ["-F", f"A=@{__file__}", "is a file"],
            ["-d", "json=[1]", "json must be"],
            ["-d", "--x", "-H", "Content-Type: multipart/form-data; boundary=x", "closing"],
        ]:
            answer = self.curl("/job/forms/buildWithParameters", *options)
            self.assertEqual(answer.status, 400)
            self.assertIn(complaint, answer.body.decode())

    def test_progressive_text_never_splits_a_character(self) -> None:
        script = rf"printf 'cow \360\237\220'; {self.gate('moo')}; printf '\204\n'"
        build = ("split", self.start(self.farm.add_job("split", script)))
        path = "/job/split/1/logText/progressiveText?start="
        until(lambda: self.curl("/job/split/1/consoleText").body.endswith(b"\x90"), "it", PATIENCE)
        first = self.curl(path + "0")
        self.assertTrue(first.body.endswith(b"cow "))
        self.assertEqual(first.headers["x-more-data"], ["true"])
        [size] = first.headers["x-text-size"]
        self.assertEqual(self.curl(path + size).body, b"")

        self.open_gate("moo")
        self.finish(*build)
        rest = self.curl(path + size)
        self.assertTrue(rest.body.decode().startswith("\N{COW}\n"))
        self.assertNotIn("x-more-data", rest.headers)
        whole = self.farm.cli("logs", *build)
        self.assertEqual(first.body + rest.body, whole)
        self.assertEqual(rest.headers["x-text-size"], [str(len(whole))])

    def test_artifacts_are_listed_and_fetched_by_their_paths(self) -> None:
        self.farm.add_job("packs", "mkdir -p out; echo hi >'out/a b.html'", artifacts=["out/*"])
        [artifact] = self.finish("packs", self.start("packs"))["artifacts"]
        self.assertEqual(artifact["relativePath"], "out/a b.html")
        self.assertEqual(artifact["fileName"], "a b.html")
        [build] = self.get("/job/packs/api/json?tree=allBuilds[artifacts[*]{1,}]")["allBuilds"]
        self.assertEqual(build["artifacts"], [])
        answer = self.curl("/job/packs/lastSuccessfulBuild/artifact/out/a%20b.html")
        self.assertEqual(answer.body, b"hi\n")
        self.assertEqual(answer.headers["content-type"], ["application/octet-stream"])
        self.assertEqual(self.curl("/job/packs/1/artifact/out/absent").status, 404)

    def test_a_running_build_shows_on_its_node_until_it_is_stopped(self) -> None:
        server = self.server
        self.start(self.farm.add_job("held", self.gate("never")))
        self.assertEqual(server.get_job_info("held")["color"], "notbuilt_anime")
        self.farm.submit("held", labels="nowhere")
        self.assertEqual([one["number"] for one in server.get_job_info("held")["builds"]], [1])
        [running] = server.get_running_builds()
        self.assertEqual((running["name"], running["node"]), ("held", "a1"))
        item = server.get_build_info("held", 1)["queueId"]
        self.assertEqual(self.curl(f"/queue/cancelItem?id={item}", "-XPOST").status, 404)
        server.stop_build("held", 1)
        self.assertEqual(self.finish("held", 1)["result"], "ABORTED")
        server.stop_build("held", 1)
        self.assertEqual(self.curl("/job/held/lastBuild/console", "-L").status, 200)

    def test_a_node_goes_offline_and_back_even_while_it_is_disconnected(self) -> None:
        server = self.server
        [agent] = self.farm.add_agents(["a2"], "--labels", "arm")
        self.assertIn({"name": "arm"}, server.get_node_info("a2")["assignedLabels"])
        server.disable_node("a2", "repairs")
        self.assertIn({"name": "a2", "offline": True}, server.get_nodes())
        agent.terminate()
        agent.wait()
        until(lambda: bool(self.farm.api("agents")[1]["state"] == "offline"), "its end", PATIENCE)
        self.assertTrue(server.get_node_info("a2")["temporarilyOffline"])
        server.enable_node("a2")
        self.assertFalse(server.get_node_info("a2")["temporarilyOffline"])
        server.delete_node("a2")

    def test_a_token_keeps_to_its_jobs_and_its_deeds_are_recorded(self) -> None:
        own = self.farm.add_job("own", "true", labels="nowhere")
        other = self.farm.add_job("other", "true", labels="nowhere")
        bot = self.token("user", "bot", jobs=[own])
        self.assertEqual(self.curl("/api/json", token=bot + "x").status, 401)
        self.assertEqual(self.curl("/job/other/build", "-XPOST", token=bot).status, 403)
        for job, status in [(other, 403), (own, 204)]:
            item = self.server.build_job(job)
            answer = self.curl("/queue/cancelItem", "-d", f"id={item}", token=bot)
            self.assertEqual(answer.status, status)
            self.assertEqual(self.server.get_queue_item(item)["cancelled"], job == own)
        deeds = [entry["detail"] for entry in self.farm.api("audit") if entry["who"] == "bot"]
        self.assertEqual(deeds, ["own#1"])

    def test_cancel_queue_keeps_to_a_token_s_jobs_and_reading_by_post_is_no_deed(self) -> None:
        mine = self.farm.add_job("mine", "true", labels="nowhere")
        theirs = self.farm.add_job("theirs", "true", labels="nowhere")
        limited = self.token("user", "limited", jobs=[mine])
        for job, status in [(theirs, 403), (mine, 302)]:
            item = self.server.build_job(job)
            answer = self.curl(f"/queue/item/{item}/cancelQueue", "-XPOST", token=limited)
            self.assertEqual(answer.status, status)
            self.assertEqual(self.server.get_queue_item(item)["cancelled"], job == mine)
        answer = self.curl("/job/mine/1/logText/progressiveText", "-d", "start=0", token=limited)
        self.assertEqual(answer.status, 200)
        deeds = [entry["detail"] for entry in self.farm.api("audit") if entry["who"] == "limited"]
        self.assertEqual(deeds, ["mine#1"])

    def test_a_browser_neither_learns_basic_credentials_nor_changes_anything_by_them(self) -> None:
        self.farm.add_job("guarded", "true")
        [challenge] = self.curl("/api/json", token="wrong").headers["www-authenticate"]
        self.assertTrue(challenge.startswith("Bearer"))
        for path in ["/job/guarded/build", "/api/v1/jobs/guarded/builds"]:
            for header in ["Origin: null", "Sec-Fetch-Site: cross-site"]:
                self.assertEqual(self.curl(path, "-XPOST", "-H", header).status, 403)
        self.assertEqual(self.curl("/job/guarded/build").status, 404)
        self.assertEqual(self.server.get_job_info("guarded")["nextBuildNumber"], 1)

    def test_what_is_not_there_says_so(self) -> None:
        for path, word in [
            ("/job/any/config.xml", b"config.xml"),
            ("/pluginManager/api/json", b"plugins"),
            ("/scriptText", b"Jenkinsfiles"),
            ("/job/any/1/execution/node/1/wfapi/log", b"--stage"),
        ]:
            for method in ["-XGET", "-XPOST"]:
                answer = self.curl(path, method)
                self.assertEqual(answer.status, 501)
                self.assertIn(word, answer.body)


if __name__ == "__main__":
    main()
