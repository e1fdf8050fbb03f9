"""Debian's Maven repository over HTTP on loopback, with checksums, and with faults on request."""

import hashlib
import http.server
import threading
from collections.abc import Callable
from pathlib import Path

DEBIAN = Path("/usr/share/maven-repo")

Answer = tuple[int, bytes, dict[str, str]]


class Upstream:
    def __init__(self, authorization: str | None = None) -> None:
        self.files: dict[str, bytes] = {}  # They add to Debian's, and hide them. PUT adds some.
        self.faults: dict[str, Callable[[], Answer | None]] = {}  # By path, or "" for any.
        self.requests: list[str] = []
        self.authorizations: set[str | None] = set()
        self._authorization = authorization
        upstream = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self) -> None:
                self.send(*upstream.answer(self.path[1:], self.headers["Authorization"]))

            do_HEAD = do_GET

            def do_PUT(self) -> None:
                upstream.files[self.path[1:]] = self.rfile.read(int(self.headers["Content-Length"]))
                self.send(201, b"", {})

            def send(self, status: int, body: bytes, headers: dict[str, str]) -> None:
                self.send_response_only(status)
                for name, value in ({"Content-Length": str(len(body))} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}/"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def content(self, path: str) -> bytes | None:
        if path in self.files:
            return self.files[path]
        if ".." not in path and (DEBIAN / path).is_file():
            return (DEBIAN / path).read_bytes()
        whole = self.content(path.removesuffix(".sha1")) if path.endswith(".sha1") else None
        return None if whole is None else hashlib.sha1(whole).hexdigest().encode()

    def answer(self, path: str, authorization: str | None) -> Answer:
        self.requests.append(path)
        self.authorizations.add(authorization)
        if self._authorization and authorization != self._authorization:
            return 401, b"", {"WWW-Authenticate": 'Basic realm="upstream"'}
        fault = self.faults.get(path) or self.faults.get("")
        if fault and (answer := fault()):
            return answer
        content = self.content(path)
        return (404, b"", {}) if content is None else (200, content, {})
