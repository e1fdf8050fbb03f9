"""An HTML artifact can be viewed, and can't reach the token."""

import urllib.error
import urllib.request

from farm_case import main
from page_case import PageCase

FILES = {
    "index.html": '<link rel="stylesheet" href="style.css"><a href="more/b%20c.html">More</a>'
                  '<p></p><script src="probe.js"></script>',
    "style.css": "a { color: rgb(1, 2, 3) }",
    "more/b c.html": "<h1>Second page</h1>",
    "probe.js": """
        const reach = (get) => { try { return get() && 'open'; } catch { return 'shut'; } };
        document.querySelector('p').textContent =
          [origin, opener, reach(() => localStorage), reach(() => sessionStorage)].join();""",
}


class ReportTest(PageCase):
    def test_a_report_runs_in_a_sandbox_with_its_own_files_alone(self) -> None:
        page, site = self.page, self.farm.folder / "site"
        for name, text in FILES.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text)
        self.run_job("cover", f"cp -r {site} .", artifacts=["site"])
        page.sign_in(self.token("viewer", "reader"), "/job/cover/1/")
        first = page.driver.current_window_handle
        page.click("View site/index.html")
        page.wait(lambda: len(page.driver.window_handles) == 2, "a new tab")
        page.driver.switch_to.window(*set(page.driver.window_handles) - {first})
        page.wait_for("p", "null,,shut,shut")
        self.assertEqual(page.evaluate("getComputedStyle(document.links[0]).color"), "rgb(1, 2, 3)")
        address = page.driver.current_url
        page.click("More")
        page.wait_for("h1", "Second page")

        def status_of(url: str) -> int:
            try:
                return int(urllib.request.urlopen(url).status)
            except urllib.error.HTTPError as error:
                return error.code
        for beyond in "../log", "..%2Flog", "%2E%2E/log":
            self.assertIn(status_of(address.replace("site/index.html", beyond)), (400, 404))
        self.assertEqual(status_of(address), 200)
        self.farm.cli("tokens", "revoke", "reader")
        self.assertEqual(status_of(address), 401)


if __name__ == "__main__":
    main()
