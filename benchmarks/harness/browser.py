"""The live page in headless Chromium, for its benchmark and its tests."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

FLAGS = [
    "--headless=new",
    "--no-sandbox",  # It has none for root, as whom CI runs.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # The page must work offline.
    "--window-size=1280,900",
]


def chromium() -> webdriver.Chrome:
    """Debian's browser and driver, so that Selenium looks for none to download."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in FLAGS:
        options.add_argument(flag)
    driver = shutil.which("chromedriver") or "chromedriver"
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


@contextmanager
def explored(program: Path, *words: str | Path) -> Iterator[str]:
    """The address of `odewire explore`, which runs as long as the block does."""
    command = [program, "explore", *words, "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().strip()
            if not address:
                raise RuntimeError(f"odewire explore ended with status {server.wait()}")
            yield address
        finally:
            server.terminate()
