import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture
def new_page():
    """Opens a browser profile that can reach nothing but the given address."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("FOODKB_CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking"],
        )

        def new_page(address):
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(60_000)
            # Label Studio's tips make its server call GitHub.
            page.context.route(
                lambda url: not url.startswith(address) or "heidi-tips" in url,
                lambda route: route.abort(),
            )
            return page

        yield new_page
        browser.close()


@pytest.fixture
def photograph(tmp_path):
    """Saves a screen, into $FOODKB_SCREENSHOTS if that is set."""
    folder = Path(os.environ.get("FOODKB_SCREENSHOTS") or tmp_path)
    return lambda page, name: page.screenshot(path=folder / f"{name}.png")
