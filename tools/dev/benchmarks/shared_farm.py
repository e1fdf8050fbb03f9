"""Two masters on one PostgreSQL and one bucket. The farm's calls go to whichever has the lease."""

import http.client
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .farm import ENVIRONMENT, PROGRAM, Farm, Process
from .measure import require, until
from .relay import Relay
from .services import Bucket, Postgres, free_address, status_at

GIGABIT = 1000


@dataclass
class Master:
    home: Path
    http: str = field(default_factory=free_address)
    cluster: str = field(default_factory=free_address)
    process: Process = field(init=False)
    to_database: Relay | None = None
    from_agents: Relay | None = None

    def health(self) -> int:
        return status_at(self.http, "/healthz")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class SharedFarm(Farm):
    """With a `round_trip_ms`, both services are behind relays. With `has_relays`, each master's
    ways to the database and from the agents are."""

    def __init__(self, *options: str, round_trip_ms: float = 0, has_relays: bool = False,
                 agents_in: str = "/var/tmp") -> None:
        super().__init__(*options, agents_in=agents_in)
        self._round_trip_ms, self._has_relays = round_trip_ms, has_relays
        self._places = self.home.parent
        self.masters = [Master(self.home), Master(self.home.with_name("standby"))]

    def start_master(self) -> None:
        for name in "postgres", "s3":
            (self._places / name).mkdir()
        self._places.chmod(0o755)
        self.database = Postgres(self, self._places / "postgres")
        self.bucket = Bucket(self, self._places / "s3")
        far = self._round_trip_ms
        self.variables = self.bucket.variables(
            Relay(self.bucket.address, far, GIGABIT).address if far else "")
        for master in self.masters:
            if self._round_trip_ms or self._has_relays:
                master.to_database = Relay(self.database.address, self._round_trip_ms, GIGABIT)
            if self._has_relays:
                master.from_agents = Relay(master.cluster, 0, GIGABIT)
            self.start(master)
        self.leader()

    def start(self, master: Master) -> None:
        ready = master.home / "endpoints.json"
        ready.unlink(missing_ok=True)
        way = master.to_database.address if master.to_database else ""
        master.process = self.launch(master.home.name, [
            PROGRAM, "master", "--home", master.home, "--staging", self.staging,
            "--http", master.http, "--cluster", master.cluster,
            "--database", self.database.url(address=way), "--storage", "s3://farm/ci",
            "--key-file", self.folder / "farm.key", *self.options,
            *(["--advertise", master.from_agents.address] if master.from_agents else []),
        ], self.variables)
        until(lambda: ready.exists() or master.process.poll() is not None, "the master")
        require(ready.exists(), (self.folder / f"{master.home.name}.out").read_text())

    def leader(self, other_than: Master | None = None) -> Master:
        """Waits for one."""
        found = until(lambda: next((master for master in self.masters if master is not other_than
                                    and master.health() == 200), None), "a leader", 60)
        if found.http != self.http:
            self._connections = threading.local()  # The other may be frozen.
        self.http, self.master = found.http, found.process
        return found

    def other(self, master: Master) -> Master:
        return self.masters[master is self.masters[0]]

    def stored_names(self, job: str) -> set[str]:
        return {key.split("/")[3] for key in self.bucket.keys(f"ci/builds/{job}/")}

    def urls(self) -> str:
        return ",".join(f"http://{master.http}" for master in self.masters)

    def environment(self) -> dict[str, str]:
        master = {"DROVER_URL": self.urls(), "DROVER_TOKEN": self.token}
        return ENVIRONMENT | self.variables | master

    def attempt(self, *arguments: object, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([PROGRAM, *map(str, arguments)], env=self.environment(), input=given,
                              capture_output=True)

    def api(self, path: str, body: object = None, key: str = "") -> Any:
        try:
            return super().api(path, body, key)
        except (OSError, http.client.HTTPException):
            self.leader()
            return super().api(path, body, key)
