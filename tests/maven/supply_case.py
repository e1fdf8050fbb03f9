"""What the tests of tools and mirrors share."""

import itertools
import subprocess
from typing import Any

from benchmarks.farm import ENVIRONMENT, PROGRAM
from benchmarks.upstream import Upstream
from farm_case import FarmCase

numbers = itertools.count(1)


class SupplyCase(FarmCase):
    def fresh(self, stem: str) -> str:
        return f"{stem}{next(numbers)}"

    def upstream(self, authorization: str | None = None) -> Upstream:
        upstream = Upstream(authorization)
        self.addCleanup(upstream.close)
        return upstream

    def mirror(self, upstream: Upstream, *options: str) -> str:
        name = self.fresh("mirror")
        self.farm.cli("mirrors", "add", name, upstream.url, *options)
        return name

    def agent(self, *options: str) -> str:
        name = self.fresh("agent")
        (process,) = self.farm.add_agents([name], *options)
        self.addCleanup(process.terminate)
        return name

    def attempt(self, *arguments: object) -> tuple[int, str]:
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            env={**ENVIRONMENT, "DROVER_HOME": str(self.farm.home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        return done.returncode, done.stdout

    def refusal(self, *arguments: object) -> str:
        status, said = self.attempt(*arguments)
        self.assertNotEqual(status, 0, said)
        return said

    def output(self, job: str, agent: str = "a1") -> str:
        """What the steps of a successful build print."""
        status, log = self.attempt("run", job, "--labels", agent)
        self.assertEqual(status, 0, log)
        return "".join(line for line in log.splitlines(True) if not line.startswith("[drover]"))

    def job(self, *steps: object, **keys: object) -> str:
        return self.farm.add_job(self.fresh("job"), *steps, **keys)

    def fetched(self, job: str) -> Any:
        return self.farm.api(f"jobs/{job}/builds/latest")["fetched"]
