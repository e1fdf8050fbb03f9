"""Debian's Chromium, driven as a user would drive it."""

import os
from pathlib import Path
from typing import Any

from benchmarks.measure import until
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.utils import is_connectable

PATIENCE = 30


class DriverService(Service):
    """Selenium's own asks for "localhost", which a root without /etc/hosts can't resolve."""

    @property
    def service_url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self) -> bool:
        return is_connectable(self.port, "127.0.0.1")


class Browser:
    def __init__(self, site: str, folder: Path) -> None:
        self.site, self.downloads = site, folder / "downloads"
        options: Any = ChromeOptions()
        options.add_argument("--headless=new")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # With one, it doesn't start as root.
        options.add_argument("--disable-background-networking")
        options.add_argument("--disable-dev-shm-usage")
        options.add_argument("--disable-gpu")
        options.add_argument("--no-proxy-server")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.add_argument("--window-size=1280,900")
        options.add_argument(f"--user-data-dir={folder / 'profile'}")
        preferences = {"download.default_directory": str(self.downloads)}
        options.add_experimental_option("prefs", preferences)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver: Any = Chrome(service=DriverService("chromedriver"), options=options)

    def open(self, path: str) -> None:
        self.driver.get(self.site + path)

    def sign_in(self, token: str, path: str = "/") -> None:
        self.open("/web/icon.svg")
        self.evaluate("sessionStorage.clear()")
        self.open(path)
        self.wait_for("h1", "Sign in")
        self.type(token, Keys.ENTER)
        self.wait_for("header", "Sign out")

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def text(self, selector: str) -> str:
        all_text = "[...document.querySelectorAll(arguments[0])].map(e => e.textContent).join('|')"
        return str(self.evaluate(all_text, selector))

    def wait_for(self, selector: str, text: str) -> None:
        try:
            until(lambda: text in self.text(selector), f"{text!r} in {selector}", PATIENCE)
        except TimeoutError as error:
            raise AssertionError(f"{error}; the page has {self.text('body')[-2000:]!r}") from None

    def click(self, label: str) -> None:
        self.wait_for("a, button", label)
        self.driver.find_element("xpath", f"//*[self::a or self::button][.='{label}']").click()

    def type(self, *keys: str) -> None:
        chain: Any = ActionChains
        chain(self.driver).send_keys(*keys).perform()

    def focused(self) -> str:
        return str(self.driver.switch_to.active_element.accessible_name)

    def tab_to(self, name: str) -> None:
        for _ in range(30):
            self.type(Keys.TAB)
            if self.focused() == name:
                return
        raise AssertionError(f"the Tab key doesn't reach {name!r}")

    def faults(self) -> list[str]:
        """Exceptions and breaches of the content policy, since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
