"""Messages to a chat, and mail through a real SMTP server."""

import email
import email.policy
import json
import logging
import socket
import ssl
import subprocess
import threading
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from benchmarks.farm import ENVIRONMENT, scratch
from farm_case import main
from pipeline_case import Keys, stage, wait
from repository_case import Reply, RepositoryCase, Request

REPORT = ("echo '<testsuite><testcase classname=\"Sums\" name=\"adds\"><failure/></testcase>"
          "</testsuite>' > report.xml")
logging.getLogger("mail.log").setLevel(logging.ERROR)


class Chat:
    def __init__(self) -> None:
        self.status = 200
        self.taken: list[Keys] = []

    def __call__(self, request: Request) -> Reply:
        status = self.status
        if status == 200:
            self.taken.append(json.loads(request.body))
        return status, {}, b"ok"

    def numbers(self, count: int) -> list[int]:
        wait(lambda: len(self.taken) >= count, f"{count} messages")
        return [message["build"]["number"] for message in self.taken]


class Mailbox:
    def __init__(self) -> None:
        self.mails: list[tuple[list[str], Any]] = []
        self.excuses: list[str] = []

    async def handle_RCPT(self, _: Any, __: Any, envelope: Any, address: str, ___: Any) -> str:
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _: Any, __: Any, envelope: Any) -> str:
        if self.excuses:
            return self.excuses.pop()
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"


class Notifications(RepositoryCase):
    master_options: tuple[str, ...] = (
        "--grace", "1s", "--smtp-credentials", "MAIL", "--mail-from", "ci@example.org")
    mailbox = Mailbox()

    @classmethod
    def setUpClass(cls) -> None:
        folder = cls.enterClassContext(scratch())
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mail",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "certificate"],
            cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "certificate", folder / "key")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server: Any = Controller(
            cls.mailbox, "127.0.0.1", port, ready_timeout=30, tls_context=tls, auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1].password == b"pass"))
        server.start()
        cls.addClassCleanup(server.stop)
        ENVIRONMENT.update(CURL_CA_BUNDLE=str(folder / "certificate"))
        cls.master_options += ("--smtp", f"smtp://127.0.0.1:{port}")
        super().setUpClass()
        cls.farm.cli("secrets", "set", "MAIL", given=b"ci:pass")

    def setUp(self) -> None:
        super().setUp()
        self.mailbox.mails.clear()
        self.chat = Chat()
        self.chat_url = self.serve(self.chat)

    def test_fixed_is_by_ref(self) -> None:
        job = self.watched(steps=[{"sh": "test ! -e broken"}], notify={"url": self.chat_url})
        self.built(job, self.first)
        self.pushed(job, "git branch topic; touch broken; save break")
        self.built(job, self.first, "topic")
        self.pushed(job, "git switch -q topic; save harmless")
        self.pushed(job, "git switch -q main; rm broken; save mend")
        self.assertEqual(self.chat.numbers(2), [2, 5])
        self.assertRegex(self.chat.taken[1]["text"], f"^{job} #5 on `main` is fixed; .*mend.*break")

    def test_a_message_names_the_cause_and_keeps_subjects_as_text(self) -> None:
        job = self.watched(
            stage("build"),
            stage("test", f"test ! -e broken || {{ {REPORT}; false; }}", tests=["*.xml"]),
            source={"branches": ["main", "é*"]},
            notify=[{"on": "failure", "url_secret": self.new_secret(self.chat_url + "/T0KEN")},
                    {"on": "failure", "email": ["team@example.org", "nobody@example.org"],
                     "authors": True}])
        self.pushed(job, "git switch -qc é", "é")
        self.mailbox.excuses.append("451 try again")
        self.pushed(job, "touch broken; save '<!channel> `@all` & =?x?='; "
                         "git commit -q --allow-empty -m . --author 'Eve <a b@example.org>'")
        self.chat.numbers(1)
        self.assertRegex(
            self.chat.taken[0]["text"],
            f"^{job} #3 on `é` failed in stage `test`: .*failed tests: `Sums.adds`.*"
            f"`&lt;!channel&gt; '@all' &amp; =\\?x\\?=` by `Ada`.*; "
            f"see {self.farm.url}/job/{job}/3/$")
        recipients, mail = wait(lambda: self.mailbox.mails, "a mail")[0]
        self.assertEqual(recipients, ["team@example.org", "ada@example.org"])
        self.assertEqual(mail["Subject"], f"{job} #3 on é failed in stage test")
        self.assertEqual((mail.defects, mail["From"]), ([], "drover <ci@example.org>"))
        for part in "Sums.adds", "<!channel> `@all` & =?x?= by Ada", f"/job/{job}/3/":
            self.assertIn(part, mail.get_content())

    def test_a_mail_that_is_refused_for_good_holds_up_no_other(self) -> None:
        for address in "nobody@example.org", "team@example.org":
            self.build(stage("a", "false"), notify={"email": address})
        self.assertEqual(wait(lambda: self.mailbox.mails, "a mail")[0][0], ["team@example.org"])

    def test_messages_and_their_builds_wait_through_an_outage_and_a_crash(self) -> None:
        self.chat.status = 503
        other = Chat()
        job = self.job(stage("a"), keep={"builds": 1}, notify=[
            {"on": "always", "url": url} for url in (self.chat_url + "/T0KEN", self.serve(other))])
        for _ in range(3):
            self.succeed(self.submit(job))
        self.assertEqual(other.numbers(3), [1, 2, 3])
        wait(lambda: "3 wait: the server answers 503" in self.findings("stuck-outbox"), "a finding")
        self.assertNotIn("T0KEN", self.drover("outbox"))
        self.farm.kill_master()
        self.chat.status = 200
        self.farm.start_master()
        self.assertEqual(self.chat.numbers(3), [1, 2, 3])
        wait(lambda: len(self.builds(job)) == 1, "retention")

    def test_a_destination_that_hangs_holds_up_no_other_and_can_be_dropped(self) -> None:
        released = threading.Event()
        self.addCleanup(released.set)
        url = self.serve(lambda _: (500 if released.wait() else 200, {}, b""))
        self.build(stage("a", "false"), notify=[{"url": url}, {"url": self.chat_url}])
        self.chat.numbers(1)
        stuck, = [each for each in self.json("outbox") if url + "/" in each["destination"]]
        self.drover("outbox", "drop", stuck["id"])
        self.assertNotIn(stuck["id"], self.drover("outbox"))

    def test_a_lost_agent_counts_as_a_failure(self) -> None:
        self.start_agent("doomed")
        self.start(stage("a", self.gate()), labels="doomed", notify={"url": self.chat_url})
        self.arrival()
        self.kill_agent("doomed")
        self.chat.numbers(1)
        self.assertIn("was lost", self.chat.taken[0]["text"])


main()
