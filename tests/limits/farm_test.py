"""The limits on masters, spawned hosts, pools, the audit log, commits and a command's answer."""

import json
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.error import HTTPError

from benchmarks.shared_farm import SharedFarm
from benchmarks.trial import MIB
from farm_case import main
from limit_case import Clock, LimitCase, Request, needs_faketime
from pipeline_case import wait
from services_case import needs_services


class FarmLimits(LimitCase):
    def deaf_address(self) -> str:
        """It is this test's own, and refuses connections."""
        held = self.enterContext(socket.socket())
        held.bind(("127.0.0.1", 0))
        return "%s:%d" % held.getsockname()

    @needs_services
    def test_agents_learn_of_the_eight_masters_that_were_heard_from_last(self) -> None:
        farm = SharedFarm()
        del farm.masters[1:]
        self.enterContext(farm)
        others = [self.deaf_address() for _ in range(8)]
        # In the future, so that a slow test still finds them alive.
        farm.database.ask("INSERT INTO drover_masters VALUES " + ", ".join(
            f"('m{age}', 'http://{address}', '{address}', '', now() + interval '{60 - age} min')"
            for age, address in enumerate(others)))
        farm.add_agents(["a"])
        member = farm.folder / "a/membership.json"
        self.await_words(others[0], member.read_text)
        self.assertEqual(json.loads(member.read_text())["masters"][1:], others[:7])
        self.assertEqual(len(farm.api("masters")), 8)

    def test_a_master_keeps_a_thousand_spawned_hosts(self) -> None:
        farm = self.start(variables=self.stand_in("ssh", "exec sleep 600"))
        host = self.deaf_address()
        with self.stopped_store() as store:
            for name in map("host{}".format, range(999)):
                store.execute("INSERT INTO agents (name, fingerprint) VALUES (?, ?)",
                              [name, name.encode().hex().zfill(64)])
                store.execute("INSERT INTO spawned_hosts SELECT name, fingerprint, ? FROM agents "
                              "WHERE name = ?", [json.dumps({"host": host, "name": name}), name])
        self.await_words("supervising 999 hosts", lambda: self.actor("spawner"))
        farm.api("spawns", {"host": host, "name": "last"})
        with self.assertRaisesRegex(ConnectionError, "1000 spawned hosts at most"):
            farm.api("spawns", {"host": host, "name": "extra"})
        self.assertEqual(len(farm.api("spawns")), 1000)
        self.assertIn("1 to 1000 hosts", self.said("spawn", *[host] * 1001))

    def test_a_pools_seventeenth_command_waits(self) -> None:
        starts, gate = self.folder / "starts", self.folder / "gate"
        starts.touch()
        start = (f"if [ -e {gate} ]; then echo late; else echo early; fi >> {starts}; "
                 f"until [ -e {gate} ]; do sleep 0.2; done")
        self.start().cli("pools", "add", "p", "--min=17", "--max=17", "--start", start,
                         "--stop=true")
        wait(lambda: len(starts.read_text().split()) >= 16, "sixteen commands")
        gate.touch()
        wait(lambda: len(starts.read_text().split()) == 17, "the last command")
        self.assertEqual(starts.read_text().split(), ["early"] * 16 + ["late"])

    def test_the_audit_log_cuts_long_text_and_drops_what_is_a_million_entries_back(self) -> None:
        farm = self.start()
        farm.add_job("job", "true")
        with self.stopped_store() as store:
            store.execute("DELETE FROM audit")
            store.executemany("INSERT INTO audit VALUES (?, 0, 'admin', 'deed', '', '[]')",
                              [[1], [2], [999_999]])
        path = "/job/job".ljust(513 - len("POST build"), "/") + "build"
        self.fetch(path, b"")
        url = f"http://{self.deaf_address()}/".ljust(513, "a")
        farm.cli("mirrors", "add", "m", url)
        wait(lambda: bool(farm.api("audit")[0]["id"] == 1_000_001), "the entries")
        entries = farm.api("audit")
        self.assertEqual([entry["id"] for entry in entries], [1_000_001, 1_000_000, 999_999, 2])
        self.assertEqual(entries[0]["detail"], url[:-1])
        self.assertEqual(entries[1]["deed"], f"POST {path[:-1]}")

    @needs_faketime
    def test_a_change_behind_a_commit_of_25_seconds_is_refused_and_not_made(self) -> None:
        clock = Clock(self.folder)
        farm = self.start(variables=clock.variables)
        store = sqlite3.connect(farm.home / "state.db")
        with ThreadPoolExecutor() as other, closing(store):
            store.execute("BEGIN IMMEDIATE")  # A commit waits for this, for 5 real seconds.
            other.submit(farm.api, "tokens", {"role": "viewer", "name": "slow"})
            self.await_words("committing", lambda: self.actor("store")["doing"])
            clock.run_ahead(25)
            with self.assertRaisesRegex(HTTPError, "503") as refusal:
                self.fetch("/api/v1/tokens", b'{"role": "viewer", "name": "refused"}')
        self.assertIn(b"has not finished a write in 25 s", refusal.exception.read())
        wait(lambda: bool(self.actor("store")["doing"] == "idle"), "the commit")
        self.assertNotIn("refused", [token["name"] for token in farm.api("tokens")])

    def test_a_command_holds_no_answer_of_more_than_256_mib(self) -> None:
        def answer(request: Request) -> None:
            request.reply(b"[", headers={"Content-Length": str(256 * MIB + 1)})
            for _ in range(256):
                request.wfile.write(b" " * MIB)
        self.start()
        (self.folder / "token").write_text(self.farm.token)
        self.assertIn("the master's answer is larger than 256 MiB", self.said(
            "jobs", "--url", self.serve(answer), "--token-file", self.folder / "token"))


main()
