"""A farm moves from a home to a database and a bucket, and back. Wrong moves are refused."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from benchmarks.farm import ENVIRONMENT, PROGRAM, Farm, scratch
from benchmarks.measure import until
from benchmarks.services import Bucket, Postgres, free_address
from farm_case import main
from services_case import fill, log_of, needs_services, numbers


@needs_services
class MovesTest(unittest.TestCase):
    def setUp(self) -> None:
        places = [self.enterContext(scratch()) for _ in range(2)]
        farm = self.farm = self.enterContext(Farm())
        self.database, self.bucket = Postgres(farm, places[0]), Bucket(farm, places[1])
        farm.variables = self.bucket.variables()
        fill(farm)

    def services(self, database: str = "", prefix: str = "ci", key: str = "farm.key") -> list[str]:
        return ["--database", database or self.database.url(), "--storage", f"s3://farm/{prefix}",
                "--key-file", str(self.farm.folder / key)]

    def drover(self, *words: object, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True,
                              env={**ENVIRONMENT, **self.farm.variables, **variables}, timeout=60)

    def stop(self) -> None:
        self.farm.master.terminate()
        self.assertEqual(self.farm.master.wait(), 0)

    def run_from(self, home: Path, *options: str) -> None:
        """The same agent and token go on."""
        self.start_in(home, *options)
        self.check_builds()

    def start_in(self, home: Path, *options: str) -> None:
        farm = self.farm
        farm.home, farm.options = home, options
        farm.start_master()
        if not (home / "admin.token").exists():
            (home / "admin.token").write_text(farm.token)

    def check_builds(self) -> None:
        farm = self.farm
        farm.cli("queue", "resume")
        latest = farm.submit("job")
        farm.finish(latest)
        for number in range(1, latest[1] + 1):
            self.assertEqual(log_of(farm, ("job", number)), numbers(5000) + b"emases\n")
            self.assertEqual(farm.cli("artifacts", "job", number, "--path", "out"), numbers(5000))
        self.assertNotIn("damaged-tool", str(farm.api("doctor")))

    def move_by_backup(self, name: str, *options: str) -> Path:
        self.stop()
        file, home = self.farm.folder / "backup", self.farm.home.with_name(name)
        for done in (self.drover("backup", file, "--home", self.farm.home),
                     self.drover("restore", file, "--home", home, *options)):
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual((home / "builds").exists(), not options)
        return home

    def test_backups_carry_a_farm_there_and_back(self) -> None:
        shutil.rmtree(self.move_by_backup("restored", *self.services()))
        self.run_from(self.farm.home.with_name("empty"), *self.services())
        other = self.services(self.database.create("other"), "other", "other.key")
        self.run_from(self.move_by_backup("elsewhere", *other), *other)
        home = self.move_by_backup("back")
        self.database.stop()
        self.bucket.stop()
        self.run_from(home)

    def test_a_home_moves_by_itself_and_its_copy_outlives_the_database(self) -> None:
        self.stop()
        home = self.farm.home
        self.run_from(home, *self.services())
        self.stop()
        noted = json.loads((home / "services.json").read_text())
        (home / "services.json").write_text(json.dumps(noted | {"database": ""}))
        self.run_from(home, *self.services(self.database.create("new")))

    def test_a_farm_in_the_first_shared_formats_opens_whole(self) -> None:
        farm = self.farm
        self.stop()
        packed = farm.folder / "packed"
        shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/shared-1.tar.gz", packed)
        subprocess.run(["pg_restore", "--dbname", self.database.url(), packed / "dump"], check=True)
        for file in filter(Path.is_file, packed.glob("ci/**/*")):
            self.bucket.put(str(file.relative_to(packed)), file)
        farm.token = (packed / "admin.token").read_text().strip()
        self.start_in(farm.home.with_name("joined"), *self.services(key="packed/farm.key"))
        (farm.folder / "join.token").write_bytes(farm.cli("tokens", "create", "--role=agent"))
        farm.add_agents(["a2"])
        self.check_builds()

    def test_the_builds_of_local_agents_do_not_get_the_buckets_keys(self) -> None:
        self.stop()
        self.run_from(self.farm.home, "--storage=s3://farm/ci", "--local-agents=1")
        printed = self.farm.cli("run", "--labels=local-1", "--", "env")
        self.assertIn(b"AWS_REGION=", printed)
        self.assertNotIn(b"AWS_SECRET_ACCESS_KEY=", printed)

    def test_a_master_that_starts_during_an_outage_waits(self) -> None:
        self.stop()
        self.run_from(self.farm.home, *self.services())
        self.stop()
        self.database.stop()
        self.farm.start_master()
        self.assertIn(b"can't take over without the database", self.farm.attempt("status").stderr)
        self.database.start()
        until(lambda: self.farm.attempt("status").returncode == 0, "the master", 30)

    def test_what_would_lose_or_mix_farms_is_refused(self) -> None:
        own, folder = self.farm.home, self.farm.folder
        cache = self.move_by_backup("cache", *self.services())
        empty = self.database.create("empty")
        (folder / "wrong.key").write_text("x" * 32)
        new = folder / "new"
        cases: list[tuple[Path, list[str], str]] = [
            (cache, [], "only a cache of a farm in a database"),
            (cache, self.services(empty), "the database holds no farm"),
            (cache, self.services(prefix="typo"), "give --storage s3://farm/ci"),
            (own, self.services(), "and so does the home"),
            (own, ["--storage", "s3://farm/ci"], "is not empty"),
            (own, ["--storage", "s3://absent/ci"], "NoSuchBucket"),
            (own, ["--storage", "farm/ci"], "write s3://BUCKET/PREFIX"),
            (own, ["--database", empty], "needs --storage and --key-file"),
            (new, self.services(prefix="typo"), "give --storage s3://farm/ci"),
            (new, self.services(key="wrong.key"), "is not the key file"),
            (new, self.services(key="missing.key"), "there is no key file"),
            (new, self.services(empty), "is not empty"),
            (new, self.services(f"postgresql://u:hush@{free_address()}/d"), "Connection refused"),
            (cache, self.services("postgresql://u:hush%zz@/d"), "write a password's % as %25"),
            (new, [*self.services(), "--local-agents=1"], "run `drover agent` beside it")]
        for home, options, words in cases:
            with self.subTest(words):
                done = self.drover("master", "--home", home, "--http=127.0.0.1:0",
                                   "--cluster=127.0.0.1:0", *options)
                self.assertIn(words, done.stderr)
                self.assertNotIn("hush", done.stderr)
        restore = "restore", folder / "backup", "--home", folder / "again"
        self.assertIn("holds a farm already", self.drover(*restore, *self.services()).stderr)
        self.assertIn("is not empty", self.drover(*restore, *self.services(empty)).stderr)
        self.assertIn("SignatureDoesNotMatch", self.drover(
            *restore, *self.services(empty, "new"), AWS_SECRET_ACCESS_KEY="wrong").stderr)
        self.assertFalse((folder / "again").exists())
        self.run_from(own)


main()
