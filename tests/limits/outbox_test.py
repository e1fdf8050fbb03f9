"""How long messages wait, and how long their receivers may take."""

import json
import socket

from benchmarks.trial import MIB
from farm_case import main
from limit_case import Clock, LimitCase, Request, needs_faketime
from pipeline_case import PATIENCE_SECONDS, wait

MINUTE_MS = 60_000
THREE_DAYS_MS = 3 * 24 * 60 * MINUTE_MS


class OutboxLimits(LimitCase):
    def notify(self, builds: int = 1, **destination: str) -> None:
        """Of builds that are cancelled, which takes no agent."""
        self.farm.add_job("job", "true", notify={"on": "always", **destination})
        for _ in range(builds):
            self.farm.cli("cancel", *self.farm.submit("job"))

    def listen(self) -> socket.socket:
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(PATIENCE_SECONDS)
        return server

    def accept(self, server: socket.socket) -> socket.socket:
        return self.enterContext(server.accept()[0])

    def test_a_message_is_given_up_after_three_days(self) -> None:
        tries: list[int] = []
        status = 503

        def chat(request: Request) -> None:
            answer = status
            tries.append(json.loads(request.body)["build"]["number"])
            request.reply(b"", answer)
        self.start()
        self.notify(2, url=self.serve(chat))
        wait(lambda: tries, "a try")
        with self.stopped_store() as store:
            for build, age in (1, THREE_DAYS_MS), (2, THREE_DAYS_MS - 5 * MINUTE_MS):
                store.execute("UPDATE outbox SET added_at = added_at - ? WHERE build = ?",
                              [age, build])
        wait(lambda: 2 in tries, "a try at the younger")
        status = 200
        del tries[:]
        wait(lambda: not self.farm.api("outbox"), "an empty outbox")
        self.assertEqual(set(tries), {2})

    def test_a_chats_answer_is_read_up_to_16_mib_and_its_status_counts(self) -> None:
        def chat(request: Request) -> None:
            request.reply(bytes(17 * MIB), headers={"Content-Length": str(18 * MIB)})
        self.start()
        self.notify(url=self.serve(chat))
        wait(lambda: not self.farm.api("outbox"), "an empty outbox")

    def outlast_call(self, clock: Clock) -> None:
        """A restart stands in for the pause before the next try, which the jump has lengthened."""
        clock.run_ahead(30)
        self.await_words("1 wait: Operation timed out after 3", self.findings)
        self.farm.kill_master()
        clock.run_ahead(0)
        self.farm.start_master()

    @needs_faketime
    def test_a_chat_that_takes_thirty_seconds_is_called_again(self) -> None:
        clock, server = Clock(self.folder), self.listen()
        self.start(variables=clock.variables)
        self.notify(url="http://%s:%d" % server.getsockname())
        self.assertRegex(self.accept(server).recv(1000), b"^POST")
        self.outlast_call(clock)
        self.assertRegex(self.accept(server).recv(1000), b"^POST")

    @needs_faketime
    def test_a_mail_server_that_takes_thirty_seconds_is_called_again(self) -> None:
        clock, server = Clock(self.folder), self.listen()
        self.start("--smtp", "smtp://%s:%d" % server.getsockname(), variables=clock.variables)
        self.notify(email="team@example.org")
        link = self.accept(server)
        link.sendall(b"220 ready\r\n")
        self.assertRegex(link.recv(1000), b"^EHLO")
        self.outlast_call(clock)
        self.accept(server)


main()
