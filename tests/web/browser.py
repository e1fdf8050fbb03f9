"""Debian's Chromium and Firefox, driven as a user would drive them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measure import until
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.service import Service
from selenium.webdriver.common.utils import is_connectable
from selenium.webdriver.firefox.service import Service as GeckoService

PATIENCE = 30
GECKODRIVER = Path(os.environ.get("CONDA_TOOLS", "build/conda")) / "bin/geckodriver"

SEEN = """[...document.querySelectorAll(arguments[0])].filter((each) => {
  const box = each.getBoundingClientRect();
  const [x, y] = [box.left + Math.min(box.width, 200) / 2, box.top + box.height / 2];
  return y >= 0 && y < innerHeight && each.contains(document.elementFromPoint(x, y));
}).map((each) => each.textContent.trimEnd())"""

LOSE_AN_ANSWER = """(real => window.fetch = async (url, options) => {
  const response = await real(url, options);
  if (options.method !== 'POST') return response;
  window.fetch = real;
  throw new TypeError('lost');
})(window.fetch.bind(window))"""


class OnLoopback(Service):
    """Selenium's own asks for "localhost", which a root without /etc/hosts can't resolve."""

    @property
    def service_url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self) -> bool:
        return is_connectable(self.port, "127.0.0.1")


class ChromiumDriver(OnLoopback, ChromeService):
    pass


class FirefoxDriver(OnLoopback, GeckoService):
    pass


def chromium(folder: Path) -> Any:
    options: Any = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # With one, it doesn't start as root.
    options.add_argument("--disable-background-networking")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--disable-gpu")
    options.add_argument("--no-proxy-server")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument(f"--user-data-dir={folder / 'profile'}")
    preferences = {"download.default_directory": str(folder / "downloads")}
    options.add_experimental_option("prefs", preferences)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    options.accept_insecure_certs = True  # A test's master is its own authority.
    return webdriver.Chrome(service=ChromiumDriver("chromedriver"), options=options)


def firefox(folder: Path) -> Any:
    options: Any = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.forceResolve", "127.0.0.1")  # It calls nobody.
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(folder / "downloads"))
    variables = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder)}
    service = FirefoxDriver(str(GECKODRIVER), log_path=str(folder / "gecko.log"), env=variables)
    return webdriver.Firefox(service=service, options=options)


class Browser:
    def __init__(self, site: str, folder: Path, start: Callable[[Path], Any] = chromium) -> None:
        self.site, self.downloads = site, folder / "downloads"
        self.driver = start(folder)
        self.resize(1280, 800)

    def resize(self, width: int, height: int) -> None:
        """These are the sizes of the page, without the window's own parts."""
        if self.driver.name == "firefox":
            self.driver.set_window_size(width, height + self.evaluate("outerHeight - innerHeight"))
        else:
            sizes = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", sizes)

    def open(self, path: str) -> None:
        self.driver.get(self.site + path)

    def sign_in(self, token: str, path: str = "/") -> None:
        self.open("/web/icon.svg")
        self.evaluate("[sessionStorage.clear(), localStorage.clear()]")
        self.open(path)
        self.wait_for("h1", "Sign in")
        self.type(token, Keys.ENTER)
        self.wait_for("header", "Sign out")

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def text(self, selector: str) -> str:
        all_text = "[...document.querySelectorAll(arguments[0])].map(e => e.textContent).join('|')"
        return str(self.evaluate(all_text, selector))

    def seen(self, selector: str) -> list[str]:
        """The texts of those that a user sees now: on the screen, and with nothing over them."""
        return list(self.evaluate(SEEN, selector))

    def wait(self, condition: Callable[[], object], what: str) -> None:
        try:
            until(condition, what, PATIENCE)
        except TimeoutError as error:
            raise AssertionError(f"{error}; the page has {self.text('body')[-2000:]!r}") from None

    def wait_for(self, selector: str, text: str) -> None:
        self.wait(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def wait_to_see(self, line: str) -> None:
        """A whole line of the log."""
        try:
            self.wait(lambda: line in self.seen(".row"), f"the line {line!r} on the screen")
        except AssertionError:
            raise AssertionError(f"{line!r} isn't among {self.seen('.row')}") from None

    def control(self, label: str) -> Any:
        self.wait_for("a, button", label)
        return self.driver.find_element("xpath", f"//*[self::a or self::button][.='{label}']")

    def click(self, label: str) -> None:
        self.control(label).click()

    def double_click(self, label: str) -> None:
        """Slowly enough for the first click to have its effect."""
        chain: Any = ActionChains
        chain(self.driver).click(self.control(label)).pause(0.15).click().perform()

    def saved(self, name: str) -> bytes:
        file = self.downloads / name
        self.wait(lambda: file.exists() and file.stat().st_size > 0, "the download")
        return file.read_bytes()

    def lose_an_answer(self) -> None:
        """The master gets the next POST, and the page never hears of it."""
        self.evaluate(LOSE_AN_ANSWER)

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
        """Exceptions and breaches of the content policy, since the last call. Chromium's only."""
        entries = [] if self.driver.name == "firefox" else self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
