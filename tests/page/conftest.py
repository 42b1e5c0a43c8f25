"""A browser for all the tests here, and a server for each."""

import csv
import io
import os
import shutil
from contextlib import ExitStack

import pytest
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.wait import WebDriverWait

from harness.browser import chromium, explored


class Tab:
    def __init__(self, browser, downloads):
        self.browser = browser
        self.downloads = downloads

    def open(self, address, plot="#time-chart"):
        self.browser.get(address)
        self.until(lambda: self.all(f"{plot} .main-svg"))
        return self

    def until(self, condition):
        wait = WebDriverWait(self.browser, 60, 0.03, [StaleElementReferenceException, LookupError])
        return wait.until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def __getitem__(self, selector):
        return self.until(lambda: self.all(selector))[0]

    def says(self, selector, words):
        self.until(lambda: words in self[selector].text)
        return self[selector].text

    def traces(self, chart="#time-chart"):
        """What the chart library was given to draw."""
        script = """return (document.querySelector(arguments[0] + " .plot")?.data || []).map(
            ({name, x, y, mode, type, fill}) => ({name, mode, type, fill, x: [...x], y: [...y]}))"""
        return self.browser.execute_script(script, chart)

    def curve(self, name, chart="#time-chart", mode="lines"):
        """Its values by their places. Raises LookupError until it is drawn."""
        found = {(trace["name"], trace["mode"]): trace for trace in self.traces(chart)}[name, mode]
        return dict(zip(found["x"], found["y"], strict=True))

    def axis(self, name, chart="#time-chart"):
        script = "return document.querySelector(arguments[0] + ' .plot').layout[arguments[1]]"
        return self.browser.execute_script(script, chart, name)

    def type(self, selector, text):
        self[selector].send_keys("\ue009a\ue000", str(text), "\ue007")  # Ctrl-A, then Enter.

    def set(self, name, value):
        self.type(f'[data-name="{name}"] [type=number]', value)

    def value(self, name):
        return float(self[f'[data-name="{name}"] [type=number]'].get_property("value"))

    def view(self, name):
        self[f"[role=tab][name={name}]"].click()

    def download(self, selector, name):
        self[selector].click()
        self.until((self.downloads / name).exists)
        return (self.downloads / name).read_bytes()

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.download("#csv", name).decode())))


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromedriver") and not os.environ.get("CI"):
        pytest.skip("needs Debian's chromium and chromium-driver")
    with chromium() as driver:
        yield driver


@pytest.fixture
def tab(browser, tmp_path):
    """Fails the test if a script throws, or the page tries to load what it does not hold."""
    downloads = tmp_path / "downloads"
    behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    yield Tab(browser, downloads)
    browser.get("about:blank")
    logged = [entry["message"] for entry in browser.get_log("browser")]
    assert [message for message in logged if "/ask?token=" not in message] == []


@pytest.fixture
def serve(program):
    """Starts `odewire explore`, and gives its address."""
    with ExitStack() as servers:
        yield lambda *words: servers.enter_context(explored(program, *words))
