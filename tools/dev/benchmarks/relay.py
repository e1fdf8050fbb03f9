"""A far link, as a relay on loopback. It has latency and a bandwidth, and no loss or slow start."""

import collections
import contextlib
import socket
import threading
import time

Wire = collections.deque[tuple[float, bytes]]  # Bytes on their way, with the time that each is due.


class Relay:
    """Forwards each connection to `target`, which is HOST:PORT."""

    QUEUE_SECONDS = 0.02  # What a router would hold before it pushes back.

    def __init__(self, target: str, round_trip_ms: float, megabits: float = 100) -> None:
        host, _, port = target.rpartition(":")
        self._target = host, int(port)
        self._delay, self._bytes_a_second = round_trip_ms / 2000, megabits * 125_000
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.bytes_from_target = 0
        self._sockets: list[socket.socket] = []
        self._silent_until = 0.0
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Ends every connection, and loses what is on the wire."""
        while self._sockets:
            with contextlib.suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def silence(self, seconds: float) -> None:
        """Nothing arrives for so long, not even a connection's end. Then it all does, as in TCP."""
        self._silent_until = time.monotonic() + seconds

    def _accept(self) -> None:
        while True:
            near = self._listener.accept()[0]
            try:
                far = socket.create_connection(self._target)
            except OSError:
                near.close()
                continue
            self._sockets += near, far
            for source, sink in (near, far), (far, near):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                arguments = source, sink, source is far
                threading.Thread(target=self._carry, args=arguments, daemon=True).start()

    def _carry(self, source: socket.socket, sink: socket.socket, is_from_target: bool) -> None:
        wire: Wire = collections.deque()
        sent = threading.Semaphore(0)
        threading.Thread(target=self._deliver, args=(wire, sent, sink), daemon=True).start()
        free_at = 0.0
        while True:
            data = b""
            with contextlib.suppress(OSError):
                data = source.recv(65536)
            self.bytes_from_target += len(data) if is_from_target else 0
            free_at = max(free_at, time.monotonic()) + len(data) / self._bytes_a_second
            wire.append((free_at + self._delay, data))
            sent.release()
            if not data:
                return
            time.sleep(max(0, free_at - time.monotonic() - self.QUEUE_SECONDS))

    def _deliver(self, wire: Wire, sent: threading.Semaphore, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while sent.acquire():
                due, data = wire.popleft()
                time.sleep(max(0, max(due, self._silent_until) - time.monotonic()))
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)
