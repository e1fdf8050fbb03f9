"""A PostgreSQL and an S3 server on loopback. They end with the farm that launches them."""

import http.client
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from .farm import PROGRAM, Farm, Process
from .measure import until

CONDA = Path(os.environ.get("CONDA_TOOLS", PROGRAM.with_name("conda"))) / "bin"
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
S3_SERVER = shutil.which(os.environ.get("S3_SERVER", "minio"), path=f"{CONDA}:{os.environ['PATH']}")
KEY, SECRET = "drover", "for-tests-only"


def free_address() -> str:
    """Below the ports that the kernel gives to connections, so that it stays free."""
    while True:
        address = "127.0.0.1", 10_000 + int.from_bytes(os.urandom(2)) % 10_000
        with socket.socket() as probe:
            if probe.connect_ex(address) != 0:
                return "%s:%d" % address


def status_at(address: str, path: str, patience: float = 1) -> int:
    """Zero if nothing answers."""
    connection = http.client.HTTPConnection(address, timeout=patience)
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return 0
    finally:
        connection.close()


class Postgres:
    process: Process

    def __init__(self, farm: Farm, folder: Path) -> None:
        self._farm, self._folder, self.address = farm, folder, free_address()
        self._as_user = []
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(folder, "nobody")
            self._as_user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        assert POSTGRES is not None
        subprocess.run([*self._as_user, POSTGRES.with_name("initdb"), folder, "--username=drover",
                        "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"],
                       check=True, capture_output=True, cwd="/")
        self.start()

    def url(self, name: str = "postgres", address: str = "") -> str:
        return f"postgresql://drover@{address or self.address}/{name}"

    def start(self) -> None:
        host, port = self.address.split(":")
        self.process = self._farm.launch("postgres", [
            *self._as_user, POSTGRES, "-D", self._folder, "-h", host, "-p", port, "-k", "",
            "-c", "dynamic_shared_memory_type=mmap"])  # A killed one leaves nothing in /dev/shm.
        until(lambda: self.ask("SELECT 1") == "1", "PostgreSQL", 60)

    def stop(self) -> None:
        self.process.send_signal(2)  # It cuts its connections.
        self.process.wait()

    def ask(self, statement: str) -> str:
        return subprocess.run(["psql", "-XAtc", statement, self.url()],
                              capture_output=True, text=True).stdout.strip()

    def create(self, name: str) -> str:
        self.ask(f"CREATE DATABASE {name}")
        return self.url(name)


class Bucket:
    """The bucket `farm`, in MinIO, or in SeaweedFS if S3_SERVER names its `weed`."""
    process: Process

    def __init__(self, farm: Farm, folder: Path) -> None:
        self._farm, self._folder, self.address = farm, folder, free_address()
        self.start()
        until(lambda: self._request("PUT", "").returncode == 0, "the bucket", 60)

    def variables(self, address: str = "") -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": f"http://{address or self.address}", "AWS_REGION": "us-east-1",
                "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": ""}

    def start(self) -> None:
        command: list[object] = [S3_SERVER, "server"]
        if str(S3_SERVER).endswith("weed"):
            command += ["-ip=127.0.0.1", f"-dir={self._folder}", "-s3", "-volume.max=0",
                        "-master.volumeSizeLimitMB=256", "-master.telemetry=false",
                        "-s3.port=" + self.address.split(":")[1]]
        else:
            command += ["--address", self.address, "--certs-dir", self._folder / "certificates",
                        self._folder / "data"]
        self.process = self._farm.launch("s3", command, self.variables() | {
            "MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off"})
        until(lambda: status_at(self.address, "/") == 403, "the S3 server", 60)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def keys(self, start: str) -> list[str]:
        """The first thousand."""
        listing = self._request("GET", "?list-type=2&prefix=" + start.replace("/", "%2F"))
        listing.check_returncode()
        return re.findall("<Key>(.*?)</Key>", listing.stdout)

    def put(self, key: str, file: Path) -> None:
        self._request("PUT", "/" + key, "--data-binary", f"@{file}",
                      "--header", "Content-Type: text/plain").check_returncode()

    def save(self, key: str, file: Path) -> None:
        self._request("GET", "/" + key, "--output", str(file)).check_returncode()

    def _request(self, method: str, target: str, *more: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([
            "curl", "--fail", "--silent", "--noproxy", "*", "--request", method, *more,
            "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY}:{SECRET}",
            "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            f"http://{self.address}/farm{target}"], capture_output=True, text=True)
