"""What the tests of a database and a bucket share."""

import unittest

from benchmarks.farm import Build, Farm
from benchmarks.measure import until
from benchmarks.services import POSTGRES, S3_SERVER

needs_postgres = unittest.skipUnless(POSTGRES, "there is no PostgreSQL")
needs_services = unittest.skipUnless(POSTGRES and S3_SERVER, "there is no PostgreSQL, or no MinIO")


def numbers(last: int) -> bytes:
    return b"".join(b"%d\n" % number for number in range(1, last + 1))


def log_of(farm: Farm, build: Build, *options: str) -> bytes:
    """Without drover's own lines."""
    lines = farm.cli("logs", *build, *options).splitlines(keepends=True)
    return b"".join(line for line in lines if b"[drover] " not in line)


def await_log(farm: Farm, build: Build, words: bytes) -> None:
    until(lambda: words in farm.attempt("logs", *build).stdout, f"{words!r} in the log", 60)


def findings(farm: Farm) -> set[str]:
    return {finding["kind"] for finding in farm.api("doctor")}


def fill(farm: Farm) -> None:
    """With an agent, a secret, a tool, and a build that has used them and has an artifact."""
    farm.add_agents(["a1"])
    farm.cli("secrets", "set", "WORD", given=b"sesame")
    (farm.folder / "tool").mkdir()
    (farm.folder / "tool/file").write_text("content")
    farm.cli("tools", "add", "thing", farm.folder / "tool")
    farm.add_job("job", "seq 5000 | tee out; echo $WORD | rev", secrets=["WORD"],
                 artifacts=["out"], tools=["thing"])
    farm.finish(farm.submit("job"))
