"""What depends most on the browser, in Firefox: the log's scrolling, and the sandbox of reports."""

import unittest

import log_test
import report_test
from browser import GECKODRIVER, firefox
from farm_case import main

needs_driver = unittest.skipUnless(GECKODRIVER.exists(), "there is no geckodriver")


@needs_driver
class LogTest(log_test.LogTest):
    start_browser = staticmethod(firefox)


@needs_driver
class ReportTest(report_test.ReportTest):
    start_browser = staticmethod(firefox)


if __name__ == "__main__":
    main()
