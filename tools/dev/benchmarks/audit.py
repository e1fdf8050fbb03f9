"""Submits builds to a farm that may be failing, and holds each to what its job should do."""

import collections
import functools
import http.client
import re
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .farm import Build, Farm, Missing
from .measure import require

T = TypeVar("T")
Output = Callable[[int], bytes]  # What the build of that number makes, unless it is ended early.

PATIENCE = 300  # Seconds. Only a build or a master that is stuck takes so long.
NOTE_START = 'echo "$JOB_NAME $BUILD_NUMBER $STAGE_NAME" >>"$STARTS"'
OWN_LINE = re.compile(rb"\[drover\] .*\n")
FINALLY = [{"sh": 'echo "$BUILD_RESULT"'}]


@dataclass(frozen=True)
class Job:
    steps: Sequence[object]
    output: Output
    result: str = "success"
    keys: Mapping[str, object] = field(default_factory=dict)
    artifacts: Mapping[str, Output] = field(default_factory=dict)


def insist(request: Callable[[], T]) -> T:
    """Repeats a request until a master has answered it."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return request()
        except (OSError, http.client.HTTPException) as error:
            require(time.monotonic() < deadline and not isinstance(error, Missing), error)
            time.sleep(0.1)


def printed(log: bytes, was_interrupted: bool) -> bytes:
    """What the steps wrote. A shell may see its child get TERM, and drover ends a broken line."""
    output = OWN_LINE.sub(b"", log)
    return output.replace(b"Terminated\n", b"").removesuffix(b"\n") if was_interrupted else output


class Audit:
    """For one thread. Builds are checked as they finish, so retention may take them afterwards."""

    def __init__(self, farm: Farm, cancelled: Collection[Build]) -> None:
        self._farm, self._cancelled = farm, cancelled
        self._starts = farm.folder / "starts"
        self._jobs: dict[str, Job] = {}
        self._followers: dict[Build, tuple[threading.Thread, bytearray]] = {}
        self._ran: set[Build] = set()
        self.submitted: collections.Counter[str] = collections.Counter()
        self.unchecked: set[Build] = set()
        self.results: collections.Counter[str] = collections.Counter()
        self.followed = self.bytes = 0

    def add_job(self, name: str, job: Job, **keys: object) -> None:
        keys |= {"env": {"STARTS": str(self._starts)}, "finally": FINALLY}
        keys |= job.keys
        if job.artifacts:
            keys["artifacts"] = list(job.artifacts)
        steps = [NOTE_START, *job.steps] if job.steps else []
        self._jobs[self._farm.add_job(name, *steps, **keys)] = job

    def submit(self, job: str, labels: str = "") -> Build:
        self.submitted[job] += 1
        number = self.submitted[job]
        build = insist(lambda: self._farm.submit(job, labels, key=str(number)))
        require(build == (job, number), f"submission {number} made {build}")
        self.unchecked.add(build)
        return build

    def follow(self, build: Build) -> None:
        """Reads the log as it grows, from one master after another."""
        seen = bytearray()

        def read_on() -> None:
            with self._farm.follow(build, len(seen)) as log:
                while chunk := log.read1():
                    seen.extend(chunk)

        follower = threading.Thread(target=insist, args=(read_on,), daemon=True)
        follower.start()
        self._followers[build] = follower, seen

    def glance(self, build: Build) -> None:
        """A follower that hangs up at once."""
        insist(lambda: self._farm.follow(build).close())

    def check_finished(self) -> None:
        for build in sorted(self.unchecked):
            record = insist(functools.partial(self._farm.show, build))
            if record["state"] == "finished":
                self._check(build, record)
                self.unchecked.remove(build)
                self.results[record["result"]] += 1

    def settle(self) -> None:
        """Waits for every build. Each submission must have made one, which started at most once."""
        deadline = time.monotonic() + PATIENCE
        while self.unchecked:
            if time.monotonic() > deadline:
                require(False, f"stuck: {[self._farm.show(build) for build in self.unchecked]}")
            time.sleep(0.5)
            self.check_finished()

        numbers = {job["name"]: job["next_number"] - 1 for job in self._farm.api("jobs")}
        require(collections.Counter(numbers) == self.submitted, f"stray builds: {numbers}")
        notes = map(str.split, self._starts.read_text().splitlines())
        starts = collections.Counter(tuple(words) for words in notes)
        require(max(starts.values()) == 1, f"attempts ran twice: {starts.most_common(3)}")
        started = {(job, int(number)) for job, number, *_ in starts}
        require(self._ran <= started, f"builds never ran: {self._ran - started}")

    def _check(self, build: Build, record: Any) -> None:
        job, result = self._jobs[build[0]], record["result"]
        was_cancelled = build in self._cancelled
        require(result == job.result or (was_cancelled and result == "cancelled"), record)

        log = insist(lambda: self._farm.follow(build).read())
        status = record["log"]
        require(status["complete"] and status["durable_bytes"] == status["bytes"], record)
        require(len(log) == status["bytes"], f"{len(log)} bytes were served: {record}")
        if build in self._followers:
            follower, seen = self._followers.pop(build)
            follower.join(PATIENCE)
            require(seen == log and not follower.is_alive(), f"a follower went wrong: {record}")
            self.followed += 1
        self.bytes += len(log)

        if record["pipeline"]:
            self._check_pipeline(build, record, log)
        else:
            self._check_steps(build, record, log)

    def _check_pipeline(self, build: Build, record: Any, log: bytes) -> None:
        began = sum(attempt["log"] is not None
                    for stage in record["stages"] for attempt in stage["attempts"])
        require(log.count(b"[drover] Build ") == began, (record, log[-1000:]))
        if record["result"] == "success":
            self._ran.add(build)
            require(printed(log, False) == self._jobs[build[0]].output(build[1]), record)

    def _check_steps(self, build: Build, record: Any, log: bytes) -> None:
        job, result = self._jobs[build[0]], record["result"]
        if record["agent"] is None:  # It was cancelled on its way to an agent.
            require(result == "cancelled" and log.count(b"\n") == 1, (record, log))
            return
        require(f"[drover] Finished: {result}".encode() in log[-1000:], (record, log[-1000:]))
        steps, _, closing = log.partition(b"[drover] Starting finally step 1 (sh)\n")
        was_interrupted = result in ("cancelled", "timeout")
        output, expected = printed(steps, was_interrupted), job.output(build[1])
        is_right = expected.startswith(output) if was_interrupted else output == expected
        require(is_right, f"wrong output, {len(output)} bytes for {len(expected)}: {record}")
        if build not in self._cancelled:
            require(printed(closing, False) == f"{result}\n".encode(), (record, closing))
        if not was_interrupted:
            self._ran.add(build)
            self._check_artifacts(build, job)

    def _check_artifacts(self, build: Build, job: Job) -> None:
        for name, content in job.artifacts.items():
            path = "jobs/%s/builds/%d/artifacts/" % build + name
            kept = insist(lambda: self._farm.get(path).read())
            require(kept == content(build[1]), f"{path} is wrong")
            self.bytes += len(kept)
