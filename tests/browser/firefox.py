"""A stock Firefox, through Selenium. Playwright drives only its own build, which no registry has."""

from contextlib import contextmanager

from selenium import webdriver

from tests.browser.lab import TIMEOUT_MS


@contextmanager
def headless_firefox(browser_path, driver_path):
    """Selenium is given both paths, since it would otherwise download the programs."""
    options = webdriver.FirefoxOptions()
    options.binary_location = browser_path
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # it then reaches none of Mozilla's services
    options.set_preference("network.proxy.type", 0)
    options.timeouts = {"implicit": TIMEOUT_MS, "script": TIMEOUT_MS}
    with webdriver.Firefox(options, webdriver.FirefoxService(driver_path)) as driver:
        driver.set_window_size(1280, 1100)
        yield driver
