"""Mirrors as curl in a step sees them, against upstreams that misbehave."""

import base64
import email.utils
import hashlib
import os
import threading
import time
from collections.abc import Callable

from benchmarks.measure import until
from benchmarks.upstream import Answer, Upstream
from farm_case import main
from supply_case import SupplyCase

FILE = "org/example/lib/1/lib-1.txt"
GET = 'get() { curl -sS --path-as-is -w " %{http_code}\\n" "$MAVEN_MIRROR_URL/$1"; }\n'
PAGE = b"<!DOCTYPE html><html>Please sign in</html>"


def always(answer: Answer) -> Callable[[], Answer]:
    return lambda: answer


class Mirrors(SupplyCase):
    def getter(self, mirrors: list[str], *paths: str) -> str:
        return self.job(GET + "\n".join(f"get '{path}'" for path in paths), mirrors=mirrors)

    def with_file(self, content: bytes = b"right", authorization: str | None = None) -> Upstream:
        upstream = self.upstream(authorization)
        upstream.files[FILE] = content
        return upstream

    def test_a_release_is_fetched_once_and_pushed_to_the_next_agent(self) -> None:
        upstream = self.with_file()
        job = self.getter([self.mirror(upstream)], FILE, FILE + ".md5")
        expected = f"right 200\n{hashlib.md5(b'right').hexdigest()} 200\n"
        self.assertEqual(self.output(job), expected)
        self.assertEqual(self.fetched(job)["round_trips"], 1)
        self.farm.kill_master()
        self.farm.start_master()
        upstream.faults[""] = lambda: (503, b"", {})
        self.assertEqual(self.output(job, self.agent()), expected)
        self.assertEqual(upstream.requests, [FILE, FILE + ".sha1"])

    def test_mirrors_are_asked_in_order_and_only_by_jobs_that_name_them(self) -> None:
        empty, first, second = self.upstream(), self.with_file(b"1"), self.with_file(b"2")
        names = [self.mirror(upstream) for upstream in (empty, first, second)]
        self.assertEqual(self.output(self.getter(names[2:], FILE)), "2 200\n")
        self.assertEqual(self.output(self.getter(names, FILE)), "1 200\n")
        self.assertEqual(self.output(self.getter(names[:1], FILE)), "Not Found\n 404\n")

    def test_a_path_cannot_leave_the_repository(self) -> None:
        upstream = self.upstream()
        paths = "../x", "a/%2e%2e/x", "a//b", "a/..;/b", "a%0a1%20b", "a%zz", "a/" + "b" * 600
        log = self.output(self.getter([self.mirror(upstream)], *paths))
        self.assertEqual(log.count(" 404\n"), len(paths), log)
        self.assertEqual(upstream.requests, [])

    def test_what_is_damaged_is_kept_nowhere(self) -> None:
        jar = "org/example/lib/1/lib-1.jar"
        sound = self.upstream().content("junit/junit/4.13.2/junit-4.13.2.jar") or b""
        cut = {"Content-Length": str(len(sound)), "Connection": "close"}
        none: Answer = 404, b"", {}
        cases: dict[str, dict[str, Answer]] = {
            "a page for the file": {jar: (200, PAGE, {})},
            "a page for everything": {"": (200, PAGE, {})},
            "a page and no checksum": {jar: (200, PAGE, {}), jar + ".sha1": none},
            "a part and no checksum": {jar: (200, sound[:5000], {}), jar + ".sha1": none},
            "a connection that ends early": {jar: (200, sound[:5000], cut)},
        }
        for title, faults in cases.items():
            with self.subTest(title):
                upstream = self.upstream()
                upstream.files[jar] = sound
                for path, answer in faults.items():
                    upstream.faults[path] = always(answer)
                name = self.mirror(upstream)
                job = self.job(f'curl -sSi "$MAVEN_MIRROR_URL/{jar}" -o got; head -n 1 got',
                               mirrors=[name])
                self.assertIn(f"502 mirror {name} cannot fetch {jar}", self.output(job))
                self.assertEqual(list(self.farm.home.glob(f"mirrors/{name}-*/*.jar")), [])
                self.assertIn(name, self.attempt("doctor")[1])
                upstream.faults.clear()
                self.assertIn("200 OK", self.output(job))
                self.assertNotIn(f"mirror {name} ", self.attempt("doctor")[1])

    def test_what_was_missing_or_may_change_is_looked_for_again(self) -> None:
        upstream = self.upstream()
        changing = ["org/example/lib/maven-metadata.xml", "a/b/1-SNAPSHOT/b-1-SNAPSHOT.txt"]
        job = self.getter([self.mirror(upstream)], FILE, *changing)
        self.assertEqual(self.output(job).count(" 404\n"), 3)
        for version in b"1", b"2":
            upstream.files |= dict.fromkeys([FILE, *changing], version)
            self.assertEqual(self.output(job), "1 200\n" + 2 * f"{version.decode()} 200\n")
        upstream.faults[""] = lambda: (500, b"", {})
        self.assertEqual(self.output(job), "1 200\n2 200\n2 200\n")
        upstream.faults[""] = lambda: (401, b"", {})
        self.assertEqual(self.output(job).count(" 502\n"), 2)

    def test_metadata_lists_the_versions_of_all_mirrors(self) -> None:
        path = "org/example/lib/maven-metadata.xml"
        text = ("<metadata><versioning><release>{0}</release><versions>{1}</versions>"
                "<lastUpdated>{0}</lastUpdated></versioning></metadata>")
        one, two = "<version>1</version>", "<version>2</version>"
        upstreams = [self.upstream() for _ in range(3)]
        upstreams[0].files[path] = text.format(1, one).encode()
        upstreams[1].files[path] = text.format(2, two).encode()
        job = self.getter([self.mirror(upstream) for upstream in upstreams], path)
        self.assertEqual(self.output(job), text.format(2, one + two) + " 200\n")
        upstreams[1].files[path] = text.format(2, "").encode()
        self.assertEqual(self.output(job), text.format(2, one) + " 200\n")

    def test_a_download_ends_when_its_mirror_is_removed(self) -> None:
        upstream, released = self.upstream(), threading.Event()
        self.addCleanup(released.set)
        upstream.faults[""] = lambda: None if released.wait() else (500, b"", {})
        name = self.mirror(upstream)
        build = self.farm.submit(self.getter([name], FILE))
        until(lambda: upstream.requests, "the request")
        self.farm.cli("mirrors", "remove", name)
        self.assertIn(f"mirror {name} was changed".encode(), self.farm.follow(build).read())

    def test_an_upstream_that_asks_for_patience_gets_it(self) -> None:
        upstream = self.with_file()
        times: list[float] = []

        def refuse_once() -> Answer | None:
            times.append(time.monotonic())
            return (429, b"", {"Retry-After": "1"}) if len(times) == 1 else None

        upstream.faults[FILE] = refuse_once
        self.assertEqual(self.output(self.getter([self.mirror(upstream)], FILE)), "right 200\n")
        self.assertGreaterEqual(times[1] - times[0], 1)

    def test_an_upstream_that_asks_for_a_day_is_not_asked_again(self) -> None:
        for wait in "86400", email.utils.formatdate(time.time() + 86400, usegmt=True):
            upstream = self.with_file()
            upstream.faults[FILE] = always((429, b"", {"Retry-After": wait}))
            self.assertIn("429", self.output(self.getter([self.mirror(upstream)], FILE)))
            self.assertEqual(upstream.requests.count(FILE), 1)

    def test_credentials_reach_upstream_alone(self) -> None:
        basic = "Basic " + base64.b64encode(b"robot:pass:word").decode()
        for secret, authorization in (b"robot:pass:word", basic), (b"t0ken-1", "Bearer t0ken-1"):
            upstream, elsewhere = self.with_file(authorization=authorization), self.with_file()
            moved: Answer = 302, b"", {"Location": elsewhere.url + FILE}
            upstream.faults[FILE] = always(moved)
            self.farm.cli("secrets", "set", "LOGIN", given=b"wrong")
            job = self.getter([self.mirror(upstream, "--credentials", "LOGIN")], FILE)
            self.assertIn("upstream answers 401; check the secret", self.output(job))
            self.farm.cli("secrets", "set", "LOGIN", given=secret)
            self.assertEqual(self.output(job), "right 200\n")
            self.assertEqual(elsewhere.authorizations, {None})

    def test_a_mirror_with_another_url_starts_empty(self) -> None:
        name = self.mirror(self.with_file(b"old"))
        job = self.getter([name], FILE)
        self.assertEqual(self.output(job), "old 200\n")
        self.farm.cli("mirrors", "add", name, self.with_file(b"new").url)
        self.assertEqual(self.output(job), "new 200\n")
        self.farm.cli("mirrors", "remove", name)
        until(lambda: not list(self.farm.home.glob(f"mirrors/{name}-*")), "its folders to go")
        self.assertIn(f"drover mirrors add {name}", self.refusal("run", job))

    def test_a_wrong_mirror_is_refused_with_its_fault(self) -> None:
        for fault, words in {
            "begins with https://": ["127.0.0.1/maven"],
            "no user or password": ["http://me:secret@127.0.0.1/"],
            "no space": ["http://127.0.0.1/a b"],
            "has no folder": [f"file://{self.farm.folder}/none"],
            "apart from the master's home": [f"file://{self.farm.home.parent}"],
            "drover secrets set UNSET": ["http://127.0.0.1/", "--credentials", "UNSET"],
        }.items():
            self.assertIn(fault, self.refusal("mirrors", "add", "wrong", *words))

    def test_a_download_waits_through_restarts_of_the_agent_and_the_master(self) -> None:
        content = os.urandom(3_000_000)
        gate, name = self.fresh("gate"), self.fresh("agent")
        fetch = f'curl -sS "$MAVEN_MIRROR_URL/{FILE}" | sha1sum'
        job = self.job(f"echo waiting; {self.gate(gate)}; {fetch}",
                       mirrors=[self.mirror(self.with_file(content))])
        (agent,) = self.farm.add_agents([name])
        build = self.farm.submit(job, name)
        until(lambda: b"waiting" in self.farm.cli("logs", job), "the step")
        agent.kill()
        agent.wait()
        self.farm.kill_master()
        self.open_gate(gate)
        self.addCleanup(self.farm.start_agent(name).terminate)
        self.farm.start_master()
        self.assertIn(hashlib.sha1(content).hexdigest().encode(), self.farm.follow(build).read())


main()
