"""What the tests of `drover import` share."""

import subprocess
from pathlib import Path

from pipeline_case import Keys, PipelineCase, key, numbers

SAMPLES = Path(__file__).with_name("samples")


def pipeline(stages: str, top: str = "", agent: str = "any") -> str:
    return f"pipeline {{\n agent {agent}\n {top}\n stages {{\n {stages}\n }}\n}}\n"


def steps(text: str, top: str = "") -> str:
    return pipeline(f"stage('a') {{ steps {{ {text}\n }} }}", top)


class ImportCase(PipelineCase):
    def attempt(self, source: str | bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
        file = self.folder / "Jenkinsfile"
        file.write_bytes(source.encode() if isinstance(source, str) else source)
        return self.farm.attempt("import", file, *options)

    def imported(self, source: str, *options: str, status: int = 0) -> Path:
        """The job file, which is valid."""
        done = self.attempt(source, *options)
        self.assertEqual(done.returncode, status, (done.stdout + done.stderr).decode())
        self.said = done.stderr.decode()
        file = self.folder / f"job{next(numbers)}.yaml"
        file.write_bytes(done.stdout)
        self.drover("jobs", "check", file)
        return file

    def run_file(self, file: Path, **parameters: str) -> Keys:
        self.drover("jobs", "add", file)
        return self.end(self.submit(file.stem, **parameters))

    def lines_of(self, record: Keys) -> list[str]:
        lines = self.log(key(record)).splitlines()
        return [line for line in lines if not line.startswith("[drover]")]

    def prints(self, source: str, result: str = "success", **parameters: str) -> list[str]:
        file = self.imported(source)
        record = self.run_file(file, **parameters)
        self.assertEqual(record["result"], result, file.read_text() + self.log(key(record)))
        return self.lines_of(record)
