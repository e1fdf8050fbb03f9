"""What the tests of the page share: a browser, whose console must stay free of errors."""

from browser import Browser
from farm_case import FarmCase

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


class PageCase(FarmCase):
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.page = Browser(cls.farm.url, cls.farm.folder)
        cls.addClassCleanup(cls.page.driver.quit)

    def tearDown(self) -> None:
        self.assertEqual(self.page.faults(), [])
