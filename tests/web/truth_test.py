"""The page says what is so, and does once what was asked, when the farm is in trouble."""

import signal

from farm_case import main
from page_case import PageCase
from selenium.webdriver import Keys


class TruthTest(PageCase):
    def is_paused(self) -> bool:
        return bool(self.farm.api("status")["queue_paused"])

    def test_a_frozen_master_is_noticed_and_a_click_is_not_carried_out_later(self) -> None:
        page = self.page
        page.sign_in(self.farm.token)
        page.wait_for(".tile", "Running")
        self.farm.master.send_signal(signal.SIGSTOP)
        try:
            page.click("Pause queue")
            page.wait_for("#notices", "may be out of date")
            page.wait_for("#notices", "Pause queue failed")
            self.assertTrue(page.evaluate("document.body.classList.contains('stale')"))
        finally:
            self.farm.master.send_signal(signal.SIGCONT)
        page.wait(lambda: "out of date" not in page.text("#notices"), "the master's return")
        self.assertFalse(self.is_paused())
        self.assertIn("Pause queue failed", page.text("#notices"))
        page.click("Dismiss")
        self.assertEqual(page.text("#notices"), "")

    def test_thirty_tabs_of_an_unfinished_build_leave_room_for_a_cancel(self) -> None:
        page = self.page
        self.start_job("tabs", "echo going; sleep 600")
        page.sign_in(self.farm.token, "/job/tabs/1/")
        first = page.driver.current_window_handle
        page.evaluate("localStorage.setItem('drover-token', arguments[0])", self.farm.token)
        for _ in range(29):
            page.driver.switch_to.new_window("tab")
            page.open("/job/tabs/1/")
            page.wait_for("pre", "going")
        page.click("Cancel")
        page.wait_for(".heading", "cancelled")
        page.click("Sign out")
        for tab in set(page.driver.window_handles) - {first}:
            page.driver.switch_to.window(tab)
            page.driver.close()
        page.driver.switch_to.window(first)

    def test_signing_out_in_one_tab_is_no_fault_of_the_token_in_another(self) -> None:
        page = self.page
        page.sign_in(self.farm.token)
        page.click("Sign out")
        page.wait_for("h1", "Sign in")
        page.type((self.farm.folder / "join.token").read_text().strip(), Keys.ENTER)
        page.wait_for("#notices", "for agents to join with")
        page.driver.refresh()
        page.wait_for("h1", "Sign in")
        page.type(self.farm.token, Keys.TAB, Keys.SPACE, Keys.TAB, Keys.ENTER)
        page.wait_for("header", "Sign out")
        first = page.driver.current_window_handle
        page.driver.switch_to.new_window("tab")
        page.open("/")
        page.click("Sign out")
        page.driver.close()
        page.driver.switch_to.window(first)
        page.wait_for("h1", "Sign in")
        self.assertEqual(page.text("#notices"), "")

    def test_a_double_click_pauses_and_drains_once(self) -> None:
        page = self.page
        self.addCleanup(self.farm.cli, "queue", "resume")
        self.addCleanup(self.farm.cli, "agents", "resume", "a1")
        page.sign_in(self.farm.token)
        page.double_click("Pause queue")
        page.wait_for(".warning", "The queue is paused")
        page.click("Agents")
        page.double_click("Drain")
        page.wait_for("[data-key=a1]", "Resume")
        page.wait(lambda: "drain" in self.farm.api("audit?limit=1")[0]["deed"], "the audit's entry")
        deeds = [entry["deed"] for entry in self.farm.api("audit?limit=2")]
        self.assertEqual([deed.rpartition("/")[2] for deed in deeds], ["drain", "pause"])

    def test_a_lost_answer_starts_one_build(self) -> None:
        page = self.page
        page.sign_in(self.farm.token, f"/job/{self.farm.add_job('once', 'true')}/")
        page.click("Run")
        page.lose_an_answer()
        page.click("Start build")
        page.wait_for("dialog .warning", "may have taken the request")
        page.click("Start build")
        page.wait_for(".heading", "once #1success")
        self.assertEqual(self.farm.api("jobs/once")["next_number"], 2)
        page.click("Run again")
        page.lose_an_answer()
        page.click("Start build")
        page.wait_for("dialog .warning", "may have taken the request")
        page.click("Close")
        page.click("Run again")
        page.click("Start build")
        page.wait_for(".heading", "once #3success")

    def test_the_last_to_end_tops_finished_and_the_oldest_top_the_queue(self) -> None:
        page, farm = self.page, self.farm
        self.start_job("long", self.gate("long"), "false")
        farm.add_job("quick", "true")
        for _ in range(16):
            farm.finish(farm.submit("quick"))
        self.start_job("stuck", "true", labels="mars")
        for _ in range(19):
            farm.submit("stuck")
        self.open_gate("long")
        self.ended("long", 1)
        page.sign_in(farm.token)
        page.wait_for("[data-key=Finished] tbody tr:first-child", "long #1failure")
        page.wait_for("[data-key=Queued] tbody tr:first-child", "stuck #1queued")
        page.wait_for("[data-key=Queued]", "There are 5 more")
        page.click("See the queue")
        page.wait_for("tbody tr:last-child", "stuck #20")
        self.assertRegex(page.text("tbody tr:first-child"), "^stuck #1 .*mars")

    def test_a_cancel_shows_at_once_and_during_finally_too(self) -> None:
        page = self.page
        stubborn = f"trap '' TERM; printf 'at work'; {self.gate('stop')}"
        self.start_job("slow", stubborn)
        self.start_job("tidy", "true", **{"finally": [{"sh": stubborn}]})
        self.addCleanup(self.open_gate, "stop")
        token = self.token("user", "canceller")
        for job in "slow", "tidy":
            page.sign_in(token, f"/job/{job}/1/")
            page.wait_to_see("at work")
            page.click("Cancel")
            page.wait_for(".warning", "Cancelling, asked by canceller")
            page.wait_to_see("[drover] Cancelling, asked by canceller")
        self.open_gate("stop")
        page.wait(lambda: "cancelling" not in page.text(".heading"), "the build's end")
        page.wait_for("dl", "Cancelled bycanceller")

    def test_a_drained_agent_that_dies_stays_drained_and_is_no_capacity(self) -> None:
        page, farm = self.page, self.farm
        dying, _ = farm.add_agents(["spare-10", "spare-2"], "--executors", "8")
        for name in "spare-10", "spare-2":
            farm.cli("agents", "drain", name)
            self.addCleanup(farm.cli, "agents", "remove", name)
        dying.kill()
        page.sign_in(farm.token)
        page.wait_for(".tiles", "1 of 31 draining, 1 offline")
        self.assertRegex(page.text(".tile:last-child"), r"^Executors busy\d of 2$")
        page.click("Agents")
        page.wait_for("[data-key=spare-10]", "offline drainedNot seen for")
        self.assertEqual(page.text("td.name"), "a1|spare-2|spare-10")
        page.click("spare-10")
        page.wait_for("h1", "spare-10")
        page.click("Resume")
        page.wait(lambda: "drained" not in page.text("main"), "the end of the draining")


if __name__ == "__main__":
    main()
