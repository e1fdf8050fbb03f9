"""The store's tests, with PostgreSQL as its back end."""

import os
import subprocess
import unittest

from benchmarks.farm import PROGRAM, Farm, scratch
from benchmarks.services import Postgres
from farm_case import main
from services_case import needs_postgres

FILES = ",".join(f"*/{name}_test.cpp" for name in ("state", "capacity", "findings", "shared_store"))


@needs_postgres
class StoreTest(unittest.TestCase):
    def test_the_store_behaves_the_same_there(self) -> None:
        with scratch() as place, Farm() as farm:
            done = subprocess.run(
                [PROGRAM.with_name("master_tests"), "--source-file=" + FILES, "--duration"],
                env=os.environ | {"DROVER_TEST_DATABASE": Postgres(farm, place).url()},
                capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, 0, done.stdout[-6000:])
        self.assertIn("a takeover migrates an earlier store", done.stdout)


main()
