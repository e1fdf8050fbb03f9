"""How often and on how many connections a mirror asks upstream, and a build its mirrors."""

import socket
import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from farm_case import main
from limit_case import LimitCase, Request
from pipeline_case import PATIENCE_SECONDS, wait


class MirrorLimits(LimitCase):
    def begin(self, upstream: Callable[[Request], object]) -> None:
        """Starts a build that only waits. The test makes its requests for it."""
        farm = self.start()
        farm.add_agents(["a"])
        farm.cli("mirrors", "add", "m", self.serve(
            lambda request: upstream(request) if request.path.endswith((".txt", ".pom"))
            else request.reply(b"", 404)))
        note = self.folder / "url"
        farm.submit(farm.add_job("job", f"echo $MAVEN_MIRROR_URL > {note}.part; "
                                        f"mv {note}.part {note}; sleep 600", mirrors=["m"]))
        wait(note.exists, "the build")
        self.url = urlsplit(note.read_text().strip())

    def connect(self) -> socket.socket:
        address = self.url.hostname, self.url.port or 0
        return self.enterContext(socket.create_connection(address, PATIENCE_SECONDS))

    def ask(self, name: str, link: socket.socket | None = None,
            ending: str = "txt") -> socket.socket:
        link = link or self.connect()
        link.sendall(
            f"GET {self.url.path}/g/a/1/{name}.{ending} HTTP/1.1\r\nHost: m\r\n\r\n".encode())
        return link

    def status(self, link: socket.socket) -> int:
        return int(link.makefile("rb").readline().split()[1])

    def test_a_download_has_ten_redirects_and_three_tries_at_most_30_seconds_apart(self) -> None:
        asked: list[str] = []

        def upstream(request: Request) -> None:
            asked.append(request.path.split("/")[-1].removesuffix(".txt"))
            kind, number = asked[-1].split("-")
            if kind == "busy":
                request.reply(b"", 503, {"Retry-After": number})
            elif number == "0":
                request.reply(b"content")
            else:
                request.reply(b"", 302, {"Location": f"{kind}-{int(number) - 1}.txt"})
        self.begin(upstream)
        links = [*map(self.ask, ["near-10", "far-11", "busy-0", "busy-31"])]
        self.assertEqual([self.status(link) == 200 for link in links], [True, False, False, False])
        self.assertEqual([*map(asked.count, ["far-1", "far-0", "busy-0", "busy-31"])], [3, 0, 3, 1])

    def test_eight_files_are_fetched_at_once_and_a_keeper_asks_for_thirty_two(self) -> None:
        asked: list[str] = []
        released = threading.Event()

        def upstream(request: Request) -> None:
            asked.append(request.path)
            released.wait()
            request.reply(b"content")

        def waiting() -> int:
            return int(self.actor("mirror")["state"]["waiting"])
        self.begin(upstream)
        self.addCleanup(released.set)
        links = [self.ask(str(number)) for number in range(33)]
        wait(lambda: waiting() >= 32 and len(asked) >= 8, "the requests")
        self.assertEqual((waiting(), len(asked)), (32, 8))
        released.set()
        self.assertEqual([*map(self.status, links)], [200] * 33)

    def test_guesses_leave_two_connections_free(self) -> None:
        guessed: list[str] = []
        released = threading.Event()
        pom = "<project><dependencies>{}</dependencies></project>".format("".join(
            f"<dependency><groupId>g</groupId><artifactId>d{number}</artifactId>"
            "<version>1</version></dependency>" for number in range(20)))

        def upstream(request: Request) -> None:
            if not request.path.startswith("/g/a/"):
                guessed.append(request.path)
                released.wait()
            request.reply(pom.encode())
        self.begin(upstream)
        self.addCleanup(released.set)
        self.assertEqual(self.status(self.ask("a-1", ending="pom")), 200)
        wait(lambda: len(guessed) >= 6, "the guesses")
        self.assertEqual(self.status(self.ask("file")), 200)
        self.assertEqual(len(guessed), 6)

    def test_a_builds_257th_connection_is_closed(self) -> None:
        self.begin(lambda request: request.reply(b"content"))
        *_, last, extra = (self.connect() for _ in range(257))
        self.assertEqual(extra.recv(1), b"")
        self.assertEqual(self.status(self.ask("file", last)), 200)


main()
