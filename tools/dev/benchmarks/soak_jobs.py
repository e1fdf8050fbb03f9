"""The soak's mix of jobs. Each build prints its own stretch of one random text, so a byte shows
if it is lost, repeated or in another build's log."""

import random
import subprocess

from .audit import Job, Output
from .audited_pipeline import pipeline
from .farm import Farm
from .java_tools import ANT
from .upstream import Upstream

KIB, MIB = 1024, 1024 * 1024
STRIDE, PLACES = 4099, 1000  # Build N begins at byte STRIDE * (N % PLACES).
SECRET = b"a secret that no log may show"
SECRET_IN_TWO_WRITES = 'printf %s "${SECRET% *}"; sleep 1; echo " ${SECRET##* }"'
DAEMON = "(setsid sleep 600 >/dev/null 2>&1 &)"
FETCH = '#!/bin/sh\ncurl -fsS --noproxy "*" "${MAVEN_MIRROR_URL%/}/soak/text/$1/text-$1.txt"\n'
WEIGHTS = {
    "quick": 20,
    "slow": 30,
    "flood": 4,
    "failing": 10,
    "hanging": 10,
    "secret": 10,
    "artifacts": 10,
    "pipeline": 8,
    "supplied": 8,
    "java": 1,
}


def ant_version() -> Job:
    options, arguments = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"], ["-version"]
    plain = ["java", *options, "-cp", ":".join(ANT.class_path), ANT.main, *arguments]
    output = subprocess.check_output(plain)
    step = {"classpath": ANT.class_path, "main": ANT.main, "options": options, "args": arguments}
    return Job([{"java": step}], lambda _: output)


def mixed_jobs(farm: Farm, seed: int) -> dict[str, Job]:
    """A job for each key of WEIGHTS. The farm gets all that they need."""
    text, file = random.Random(seed).randbytes(8 * MIB).hex("\n", 40).encode(), farm.folder / "text"
    file.write_bytes(text)
    farm.cli("secrets", "set", "SECRET", given=SECRET)

    def printing(parts: int, size: int, pause: int = 0) -> str:
        return f"""for part in $(seq 0 {parts - 1}); do
          dd if='{file}' bs=64K iflag=skip_bytes,count_bytes status=none count={size} \\
            skip=$(({STRIDE} * (BUILD_NUMBER % {PLACES}) + part * {size}))
          sleep {pause}
        done; echo"""

    def stretch(size: int) -> Output:
        def of_build(number: int) -> bytes:
            start = STRIDE * (number % PLACES)
            return text[start:start + size] + b"\n"

        return of_build

    upstream, fetch = Upstream(), farm.folder / "tool/bin/fetch"
    for number in range(PLACES):
        upstream.files[f"soak/text/{number}/text-{number}.txt"] = stretch(16 * KIB)(number)
    farm.cli("mirrors", "add", "central", upstream.url)
    fetch.parent.mkdir(parents=True)
    fetch.write_text(FETCH)
    fetch.chmod(0o755)
    farm.cli("tools", "add", "fetch", fetch.parents[1])

    return {
        "quick": Job([printing(1, 100)], stretch(100)),
        "slow": Job([DAEMON, printing(5, 4 * KIB, pause=3)], stretch(20 * KIB)),
        "flood": Job([printing(2, 4 * MIB, pause=2)], stretch(8 * MIB)),
        "failing": Job([printing(1, KIB, pause=2), "exit 3", "echo no"], stretch(KIB), "failure"),
        "hanging": Job([printing(1, KIB), "sleep 600"], stretch(KIB), "timeout", {"timeout": "5s"}),
        "secret": Job([SECRET_IN_TWO_WRITES], lambda _: b"****\n", keys={"secrets": ["SECRET"]}),
        "artifacts": Job(
            [f"({printing(1, MIB, pause=2)}) >large; echo $BUILD_NUMBER >small"],
            lambda _: b"",
            keys={"clean": True},
            artifacts={"large": stretch(MIB), "small": lambda number: b"%d\n" % number},
        ),
        "pipeline": pipeline(farm.folder),
        "supplied": Job([f"fetch $((BUILD_NUMBER % {PLACES}))"], stretch(16 * KIB),
                        keys={"tools": ["fetch"], "mirrors": ["central"]}),
        "java": ant_version(),
    }
