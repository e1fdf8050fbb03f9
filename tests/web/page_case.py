"""What the tests of the page share: a browser, whose console must stay free of errors."""

from typing import Any

from benchmarks.measure import until
from browser import PATIENCE, Browser, chromium
from farm_case import FarmCase

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


class PageCase(FarmCase):
    page: Browser
    start_browser = staticmethod(chromium)

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.page = Browser(cls.farm.url, cls.farm.folder, cls.start_browser)
        cls.addClassCleanup(cls.page.driver.quit)

    def tearDown(self) -> None:
        self.assertEqual(self.page.faults(), [])

    def ended(self, job: str, number: int) -> Any:
        until(lambda: bool(self.farm.show((job, number))["result"]), "the build's end", PATIENCE)
        return self.farm.show((job, number))

    def run_job(self, name: str, *steps: object, **keys: object) -> Any:
        return self.ended(*self.farm.submit(self.farm.add_job(name, *steps, **keys)))

    def start_job(self, name: str, *steps: object, **keys: object) -> None:
        """Its builds end with the test."""
        self.farm.submit(self.farm.add_job(name, *steps, **keys))
        self.addCleanup(self.farm.cli, "cancel", name, "--all")
