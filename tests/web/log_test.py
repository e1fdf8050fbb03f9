"""A log on the page: from a failure to its cause, at any size and on any screen."""

from farm_case import main
from page_case import MARKUP, PageCase
from selenium.webdriver import Keys

LOG = "document.querySelector('.log pre')"


class LogTest(PageCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        steps = [{"name": "prepare", "sh": "seq -f 'ready %g' 500"},
                 {"name": "compile", "sh": f"seq -f 'unit %g' 5000; echo '{MARKUP}'; exit 3"}]
        cls.farm.submit(cls.farm.add_job("buried", *steps, **{"finally": [{"sh": "seq 800000"}]}))

    def scroll(self, position: str) -> None:
        self.page.evaluate(f"{LOG}.scrollTop = {position}")

    def numbers(self) -> list[int]:
        return [int(line) for line in self.page.seen(".row") if line.isdigit()]

    def open_buried(self) -> None:
        self.ended("buried", 1)
        self.page.sign_in(self.farm.token, "/job/buried/1/")

    def test_a_failed_build_opens_at_its_failure_and_its_steps_are_links_that_fold(self) -> None:
        page = self.page
        self.open_buried()
        page.wait_to_see(MARKUP)
        self.assertIn("unit 5000", page.seen(".row"))
        self.assertEqual(page.evaluate("document.querySelector('main img, main b')"), None)
        page.driver.find_element("css selector", ".steps a").click()
        page.wait_to_see("ready 1")
        self.assertEqual(page.evaluate("location.search"), "?step=1")
        page.driver.refresh()
        page.wait_to_see("ready 1")
        page.driver.find_element("css selector", "[aria-label='Step 1']").click()
        page.wait_to_see("unit 1")
        self.assertNotIn("ready", page.text(".row"))
        self.assertEqual(page.text(".step a"), "1. prepare|2. compile")

    def test_a_search_covers_the_whole_log_and_a_line_has_a_link_and_a_time(self) -> None:
        page = self.page
        self.open_buried()
        page.wait_to_see(MARKUP)
        page.type("s", "654321", Keys.ENTER)
        page.wait_for(".log-results", "1 line matches")
        page.wait_to_see("654321")
        offset = self.farm.cli("logs", "buried", 1).index(b"654321\n")
        self.assertEqual(page.evaluate("location.search"), f"?at={offset}")
        page.driver.refresh()
        page.wait_to_see("654321")
        self.assertEqual(page.seen(".row.marked"), ["654321"])
        page.click("Times")
        stamp = "document.querySelector('.marked i')"
        self.assertRegex(page.evaluate(f"{stamp}.dataset.stamp"), r"^\d\d:\d\d:\d\d\.\d{3}$")
        self.assertGreater(page.evaluate(f"{stamp}.offsetWidth"), 70)

    def test_scrolling_goes_anywhere_without_a_gap_and_holds_little(self) -> None:
        page = self.page
        self.open_buried()
        page.wait_to_see(MARKUP)
        self.scroll(f"{LOG}.scrollHeight / 2")
        page.wait(lambda: 300_000 < min(self.numbers(), default=0) < 500_000, "the log's middle")
        for distance in [400] * 25 + [-400] * 40:
            before = self.numbers()
            self.scroll(f"{LOG}.scrollTop + {distance}")
            page.wait(lambda: len(self.numbers()) >= len(before) - 1, "a full screen")
            after = self.numbers()
            self.assertEqual(after, list(range(after[0], after[-1] + 1)))
            self.assertTrue(15 < (after[0] - before[0]) * 400 / distance < 30, (before, after))
        page.click("End")
        page.wait_to_see("800000")
        self.assertLess(len(page.text("pre")), 200_000)
        page.click("Download")
        self.assertTrue(page.saved("buried-1.log") == self.farm.cli("logs", "buried", 1))

    def test_the_last_line_is_on_the_screen_and_scrolling_stops_and_resumes_following(self) -> None:
        page = self.page
        self.addCleanup(page.resize, 1280, 800)
        self.start_job("tail", f"{self.gate('flood')}; seq 2000000; {self.gate('more')}; "
                               "echo more; sleep 600")
        page.sign_in(self.farm.token, "/job/tail/1/")
        page.wait_for(".badge", "running")
        self.open_gate("flood")
        page.wait_to_see("2000000")
        page.resize(390, 750)
        page.wait_to_see("2000000")
        self.scroll(f"{LOG}.scrollTop - 900")
        page.wait(lambda: page.seen(".log-hint button"), "a sign that it doesn't follow")
        reading = self.numbers()
        self.open_gate("more")
        page.wait_for("pre", "2000000\nmore\n")
        self.assertEqual(self.numbers(), reading)
        self.scroll(f"{LOG}.scrollHeight")
        page.wait(lambda: page.text(".log-hint") == "", "the following")
        page.wait_to_see("more")

    def test_thousands_of_returns_leave_one_line(self) -> None:
        page = self.page
        count = r"for n in $(seq %d %d); do printf '\rfetched %%d of 6000 files' $n; done"
        self.start_job("bar", f"echo start; {count % (1, 3000)}; {self.gate('half')}; "
                              f"{count % (3001, 6000)}; echo; echo end")
        page.sign_in(self.farm.token, "/job/bar/1/")
        page.wait_to_see("fetched 3000 of 6000 files")
        self.open_gate("half")
        for _ in "live", "finished":
            page.wait_to_see("end")
            page.wait_to_see("start")
            self.assertIn("start\nfetched 6000 of 6000 files\nend\n", page.text("pre"))
            self.ended("bar", 1)
            page.driver.refresh()


if __name__ == "__main__":
    main()
