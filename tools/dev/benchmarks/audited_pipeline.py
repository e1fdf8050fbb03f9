"""A pipeline for a farm under faults. Its stages check what they are handed, and their lock."""

from pathlib import Path

from .audit import NOTE_START, Job

LINES = 1000
COUNT = b"".join(b"%d\n" % line for line in range(1, LINES + 1))


def stage(name: str, script: str, **keys: object) -> dict[str, object]:
    return {"name": name, "steps": [{"sh": NOTE_START}, {"sh": script}], **keys}


def pipeline(folder: Path) -> Job:
    """A second holder of the lock finds the file locked, and so fails its build."""
    stages = [
        stage("make", f'(echo $BUILD_NUMBER; seq {LINES}) >made\n'
                      'echo "MADE=$BUILD_NUMBER" >"$STAGE_OUTPUT"',
              artifacts=["made"], outputs=["MADE"]),
        stage("test", 'test "$MADE" = $BUILD_NUMBER; sleep 0.3; cat made',
              matrix={"N": [1, 2]}, clean=True),
        stage("ship", f"flock --nonblock '{folder}/lock' sleep 0.05; echo shipped", lock="prod"),
    ]
    return Job([], lambda number: (b"%d\n" % number + COUNT) * 2 + b"shipped\n",
               keys={"stages": stages, "finally": []})
