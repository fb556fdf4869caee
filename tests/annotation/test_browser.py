"""An annotator at the keyboard, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from foodkb.tables import ANSWERS
from tests.annotators import PASSWORD
from tests.samples import hits_file, pair

pytestmark = pytest.mark.browser

MARKUP = "<b>a</b> & b <img src=x onerror=alert(1)> $pair"
SENTENCE = f"𝛽-carotene in 🥕 carrot root, {MARKUP}"


@pytest.fixture
def page(studio, annotators):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("FOODKB_CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route(lambda url: not url.startswith(studio.url), lambda route: route.abort())
        page.goto(f"{studio.url}/user/login/")
        page.fill("#email", annotators[0].email)
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        yield page
        browser.close()


def test_item_labelled_by_keyboard_arrives_in_the_workspace(foodkb, workspace, page, tmp_path):
    row = pair(1, sentence=SENTENCE, chemical="𝛽-carotene")
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", [row]))
    page.goto(foodkb("batch", "open")["url"])

    claims = []
    for key in "13":
        claim = page.locator(".claim")
        expect(claim).to_be_visible(timeout=60_000)
        claims.append(claim.inner_text())
        expect(page.locator(".sentence")).to_have_text(SENTENCE)
        expect(page.locator(".sentence mark.food")).to_have_text("carrot")
        expect(page.locator(".sentence mark.chemical")).to_have_text("𝛽-carotene")
        parts = page.locator(".sentence mark.part").all_inner_texts()
        assert parts == (["root"] if "root" in claims[-1] else [])
        link = page.get_by_role("link", name="Open the paper")
        expect(link).to_have_attribute("href", "https://pubmed.ncbi.nlm.nih.gov/900000001/")
        page.keyboard.press(key)
        page.screenshot(path=tmp_path / f"screen-{key}.png")
        with page.expect_response(lambda r: r.request.method == "POST" and "annotations" in r.url):
            page.keyboard.press("Control+Enter")
        expect(page.get_by_text(claims[-1])).to_have_count(0, timeout=30_000)

    assert sorted(claims) == [
        "Does the sentence say that carrot contains 𝛽-carotene?",
        "Does the sentence say that carrot root contains 𝛽-carotene?",
    ]
    assert foodkb("batch", "collect")["new_answers"] == 2
    answers = workspace.head().read(ANSWERS).sort("answered_at")
    assert answers.select("status", "choice").rows() == [("given", "positive"), ("given", "skip")]
