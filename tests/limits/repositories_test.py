"""The sizes and times of what git and forges answer, and how much of a push is taken."""

import shutil
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, urlsplit

from benchmarks.trial import KIB, MIB
from farm_case import main
from limit_case import Clock, LimitCase, Request, needs_faketime
from pipeline_case import Keys, stage, wait

GIT = shutil.which("git")


class RepositoryLimits(LimitCase):
    def setUp(self) -> None:
        super().setUp()
        self.git("")

    def add_job(self, source: Keys = {}, **keys: object) -> None:
        """It polls so seldom that only `look` makes it look again."""
        self.farm.add_job("job", **keys or {"steps": [{"sh": "true"}]},
                          source={"url": str(self.folder / "shop"), "poll": "1h", **source})

    def watch(self) -> Any:
        return self.farm.api("jobs/job")["repository"]

    def await_first_look(self) -> None:
        wait(lambda: any(map(self.watch().get, ["seen_at", "trouble"])), "the first look")

    def look(self) -> str:
        """Returns what came of it."""
        self.fetch("/hooks/job", b"{}")
        wait(lambda: bool(self.watch()["webhook"]["outcome"] != "looking"), "the look")
        return str(self.watch()["webhook"]["outcome"])

    def built_refs(self) -> set[str]:
        return {build["source"]["name"] for build in self.farm.builds("job")}

    def test_a_list_of_refs_of_more_than_64_mib_fails_the_look(self) -> None:
        self.start(variables=self.stand_in("git", f"head -c {64 * MIB + 1} /dev/zero"))
        self.add_job()
        self.await_words("the list of its refs is longer than 64 MiB", self.watch)

    def outlast(self, command: str, seconds: int) -> None:
        """That command of git's never ends. It prints, so that the master looks at its clock."""
        clock, begun = Clock(self.folder), self.folder / "begun"
        self.start(variables=clock.variables | self.stand_in("git", f"""
            case " $* " in *" {command} "*) touch {begun}; while echo; do sleep 0.1; done; esac
            exec {GIT} "$@" """))
        self.add_job()
        wait(begun.exists, command)
        clock.run_ahead(seconds)

    @needs_faketime
    def test_listing_refs_may_take_two_minutes(self) -> None:
        self.outlast("ls-remote", 120)
        self.await_words("git has not finished in 2 min", self.watch)

    @needs_faketime
    def test_a_fetch_may_take_half_an_hour(self) -> None:
        self.outlast("fetch", 30 * 60)
        self.await_words("git has not finished in 30 min", self.watch)

    def test_a_ref_with_a_name_of_more_than_1_kib_is_ignored(self) -> None:
        longest = ("a" * 200 + "/") * 5 + "a" * (KIB - 5 * 201 - len("refs/heads/"))
        self.git(f"git branch {longest}; git branch {longest}a")
        self.start()
        self.add_job()
        wait(self.built_refs, "builds")
        self.assertEqual(self.built_refs(), {"main", longest})

    def test_of_twenty_six_new_tags_none_is_built(self) -> None:
        self.start()
        self.add_job({"branches": [], "tags": "*"})
        self.await_first_look()
        tag = "seq -f 'create refs/tags/%s%%g HEAD' %d | git update-ref --stdin"
        self.git(tag % ("many", 26))
        self.look()
        self.assertIn(b"26 tags came at once", self.farm.cli("jobs", "show", "job"))
        self.git(tag % ("few", 25))
        self.look()
        self.assertEqual(self.built_refs(), {f"few{number}" for number in range(1, 26)})

    def test_a_build_lists_the_newest_hundred_changes_and_cuts_their_text(self) -> None:
        self.start().add_agents(["a"])
        self.add_job()
        wait(self.built_refs, "the first build")
        self.end(("job", 1))
        self.git(f"""{{
            printf 'reset refs/heads/main\\nfrom refs/heads/main^0\\n'
            for n in $(seq 100); do
              printf 'commit refs/heads/main\\ncommitter A <a@b> now\\ndata <<.\\n%s\\n.\\n' $n
            done; }} | git fast-import --quiet --date-format=now
            GIT_AUTHOR_NAME={"n" * 301}; save {"s" * 301}""")
        self.look()
        newest, *rest = self.farm.show(("job", 2))["changes"]
        self.assertEqual((newest["author"], newest["subject"]), ("n" * 300, "s" * 300))
        self.assertEqual([int(change["subject"]) for change in rest], [*range(100, 1, -1)])

    def test_past_256_kib_of_changed_paths_every_changed_holds(self) -> None:
        self.start().add_agents(["a"])
        self.add_job(stages=[stage("docs", when='changed("docs/**")')])
        wait(self.built_refs, "the first build")
        self.end(("job", 1))
        for number, files, result in (2, KIB - 1, "skipped"), (3, KIB + 1, "success"):
            # Each path has 256 bytes with its end.
            self.git(f"seq -f {number}%0254g {files} | xargs touch; save many")
            self.look()
            self.assertEqual(self.end(("job", number))["stages"][0]["result"], result)

    def on_forge(self, answer: Callable[[Request], object]) -> None:
        self.git("git update-ref refs/pull/1/head HEAD")
        forge = {"kind": "github", "api": self.serve(answer), "repository": "team/shop"}
        self.add_job({"forge": forge, "pull_requests": True})

    def test_of_pull_requests_that_fill_more_than_a_hundred_pages_none_is_built(self) -> None:
        side = {"ref": "main", "repo": {"id": 1}}

        def answer(request: Request) -> None:
            page = int(parse_qs(urlsplit(request.path).query)["page"][0])
            request.reply([{"number": page, "head": side, "base": side}],
                          headers={"Link": '<more>; rel="next"'} if page < pages else {})
        self.start()
        pages = 101
        self.on_forge(answer)
        self.await_words("they fill more than 100 pages", self.findings)
        self.assertEqual(self.built_refs(), {"main"})
        pages = 100
        self.look()
        self.assertEqual(self.built_refs(), {"main", "PR-1"})

    def test_a_forges_answer_of_more_than_16_mib_is_not_taken_and_is_asked_for_again(self) -> None:
        side = b'{"ref": "main", "repo": {"id": 1}}'
        opening = b'[{"number": 1, "head": %s, "base": %s}' % (side, side)
        self.start()
        size = 16 * MIB + 1
        self.on_forge(lambda request: request.reply(opening.ljust(size - 1) + b"]"))
        self.await_words("has more than 16 MiB", self.findings)
        self.assertEqual(self.built_refs(), {"main"})
        size = 16 * MIB
        self.look()
        self.assertEqual(self.built_refs(), {"main", "PR-1"})

    @needs_faketime
    def test_a_forge_has_thirty_seconds_to_answer(self) -> None:
        clock, ended = Clock(self.folder), threading.Event()

        def dawdle(request: Request) -> None:
            request.reply(b"[", headers={"Content-Length": str(MIB)})
            clock.run_ahead(30)
            while not ended.wait(0.05):
                request.wfile.write(b" ")
        self.start(variables=clock.variables)
        self.on_forge(dawdle)
        self.addCleanup(ended.set)
        self.await_words("timed out after 3", self.watch)


main()
