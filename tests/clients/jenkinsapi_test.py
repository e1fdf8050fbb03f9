"""The requests of Python's jenkinsapi 0.3, which neither Debian nor conda-forge has."""

import ast
import json
from typing import Any

from client_case import ClientCase
from farm_case import main


class JenkinsapiTest(ClientCase):
    def poll(self, path: str, query: str = "") -> Any:
        """Older releases evaluate the answer, and newer ones turn it into JSON. Both must agree."""
        answer = self.curl(f"{path}/api/python?{query}")
        self.assertEqual(answer.status, 200, answer.body)
        text = answer.body.decode()
        as_json = text.replace("True", "true").replace("False", "false").replace("None", "null")
        self.assertEqual(ast.literal_eval(text), json.loads(as_json))
        return ast.literal_eval(text)

    def invoke(self, target: str, **values: str) -> str:
        """It sends each value twice, and its own `cause` among them. Returns the item's path."""
        crumb = self.poll("/crumbIssuer")
        pairs = [{"name": name, "value": value} for name, value in values.items()]
        form = {"parameter": pairs[0] if len(pairs) == 1 else pairs, "statusCode": "303"}
        options = ["-H", f"{crumb['crumbRequestField']}: {crumb['crumb']}"]
        for name, value in (values | {"json": json.dumps(form)}).items():
            options += ["--data-urlencode", f"{name}={value}"]
        answer = self.curl(target, *options)
        self.assertEqual(answer.status, 201, answer.body)
        return answer.headers["location"][0].removeprefix(self.farm.url).rstrip("/")

    def test_python_says_what_json_says_whatever_the_text(self) -> None:
        text = 'True "false" None\\False null, é \N{COW} \x1false \\"/\n\\'
        self.farm.add_job("python", "true", parameters={"A": ""})
        item = self.invoke("/job/python/buildWithParameters", A=text, cause="a reason")
        self.farm.finish(("python", 1))
        [parameter] = self.poll("/job/python/1")["actions"][0]["parameters"]
        self.assertEqual(parameter["value"], text)
        paths = ["", "/view/all", "/me", "/job/python", "/job/python/1", "/queue", item]
        for path in [*paths, "/computer", "/computer/a1", "/computer/a1/executors/1"]:
            for query in ["depth=1", "pretty=true", "tree=jobs[name,color,url]"]:
                self.assertEqual(self.poll(path, query), self.get(f"{path}/api/json?{query}"), path)

    def test_a_build_without_parameters_is_queued_and_cancelled(self) -> None:
        self.farm.add_job("waits", "true", labels="nowhere")
        item = self.invoke("/job/waits/build")
        self.assertEqual(self.poll("/job/waits", "tree=queueItem[url]")["queueItem"]["url"],
                         f"{item[1:]}/")
        self.curl(f"/queue/cancelItem?id={self.poll(item)['id']}", "-XPOST")
        self.assertIs(self.poll(item)["cancelled"], True)

    def test_an_artifact_has_no_fingerprint_to_check(self) -> None:
        """After any other status, it would call each download broken."""
        self.assertEqual(self.curl(f"/fingerprint/{'0' * 32}/api/python").status, 404)

    def test_a_node_asks_for_post_and_shows_its_executors(self) -> None:
        for action in ["toggleOffline?offlineMessage=x", "doDelete"]:
            self.assertEqual(self.curl(f"/computer/a1/{action}").status, 405)
        self.assertIs(self.poll("/computer/a1", "tree=offline")["offline"], False)
        self.assertEqual(self.poll("/computer/a1/executors/1", "tree=number"), {"number": 1})
        self.assertEqual(self.curl("/computer/a1/executors/2/api/python").status, 404)


if __name__ == "__main__":
    main()
