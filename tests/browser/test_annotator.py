"""Annotators in Label Studio, in Chromium."""

import pytest
from playwright.sync_api import expect

from foodkb.steps import batches, titles
from foodkb.steps.create import create_workspace
from foodkb.tables import ANSWERS
from tests.annotators import PASSWORD
from tests.samples import hits_file, pair

pytestmark = pytest.mark.browser

MARKUP = "<b>a</b> & b <img src=x onerror=alert(1)> $pair"
SENTENCE = f"𝛽-carotene in 🥕 carrot root, {MARKUP}"


@pytest.fixture
def page(new_page, studio, annotators):
    page = new_page(studio.url)
    page.goto(f"{studio.url}/user/login/")
    page.fill("#email", annotators[0].email)
    page.fill("#password", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    return page


def submit(page):
    with page.expect_response(lambda r: r.request.method == "POST" and "annotations" in r.url):
        page.keyboard.press("Control+Enter")


def test_a_batch_and_then_its_conflict_are_labelled_by_keyboard(
    foodkb, workspace, page, annotators, photograph, tmp_path
):
    row = pair(1, sentence=SENTENCE, chemical="𝛽-carotene")
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", [row]))
    batch = foodkb("batch", "open")
    page.goto(batch["url"])

    claims = []
    for key in "13":
        claim = page.locator(".claim")
        expect(claim).to_be_visible()
        claims.append(claim.inner_text())
        expect(page.locator(".sentence")).to_have_text(SENTENCE)
        expect(page.locator(".sentence mark.food")).to_have_text("carrot")
        expect(page.locator(".sentence mark.chemical")).to_have_text("𝛽-carotene")
        parts = page.locator(".sentence mark.part").all_inner_texts()
        assert parts == (["root"] if "root" in claims[-1] else [])
        link = page.get_by_role("link", name="Open the paper")
        expect(link).to_have_attribute("href", "https://pubmed.ncbi.nlm.nih.gov/900000001/")
        expect(page.locator(".guideline")).to_contain_text("Guideline 1")
        page.keyboard.press(key)
        submit(page)
        expect(page.get_by_text(claims[-1])).to_have_count(0)
    assert sorted(claims) == [
        "Does the sentence say that carrot contains 𝛽-carotene?",
        "Does the sentence say that carrot root contains 𝛽-carotene?",
    ]
    assert foodkb("batch", "collect")["new_answers"] == 2
    answers = workspace.head().read(ANSWERS).sort("answered_at")
    assert answers["choice", "detail"].rows() == [("positive", None), ("skip", "food")]

    annotators[1].work_through(batch)
    page.goto(foodkb("batch", "collect")["review_url"])
    expect(page.locator(".claim")).to_have_text(claims[1])
    expect(page.locator(".sentence")).to_have_text(SENTENCE)
    expect(page.locator(".earlier").first).to_be_visible()
    assert annotators[1].email not in page.locator(".foodkb").inner_text()
    page.keyboard.press("1")
    photograph(page, "review")
    submit(page)
    assert foodkb("batch", "collect")["review_url"] is None
    assert foodkb("status")["labels"]["positive"] == 2


def test_the_screen_fits_a_laptop_in_both_themes(foodkb, page, photograph, tmp_path):
    sentence = "Quercetin was highest in the apple, and red cultivars held twice as much as green."
    row = pair(0, sentence=sentence, chemical="Quercetin")
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", [row]))
    url = foodkb("batch", "open")["url"]
    for theme in ("Light", "Dark"):
        page.evaluate(f"localStorage.setItem('preferred-color-scheme', '{theme}')")
        page.goto(url)
        expect(page.locator("html")).to_have_attribute("data-color-scheme", theme.lower())
        expect(page.get_by_text("Skip for another reason")).to_be_in_viewport()
        photograph(page, f"labelling-{theme.lower()}")


def test_a_span_dragged_after_an_emoji_arrives_as_code_points(page, photograph, tmp_path):
    workspace = create_workspace(tmp_path / "titles", "titles", "paper")
    title = "🌾 𠮷 <b>论</b>冬小麦的产量"
    (tmp_path / "titles.txt").write_text(title)
    titles.import_titles(workspace, [tmp_path / "titles.txt"])
    page.goto(batches.open_batch(workspace)["url"])

    text = page.locator(".title").get_by_text(title)
    box = text.evaluate(
        """element => {
            const node = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode();
            const range = document.createRange(), start = node.data.indexOf("冬小麦");
            range.setStart(node, start);
            range.setEnd(node, start + 3);
            return range.getBoundingClientRect().toJSON();
        }"""
    )
    page.mouse.move(box["left"] + 2, box["top"] + 10)
    page.mouse.down()
    page.mouse.move(box["right"] - 2, box["top"] + 10, steps=5)
    page.mouse.up()
    photograph(page, "title")
    submit(page)
    batches.collect(workspace)
    start = title.index("冬")
    assert workspace.head().read(ANSWERS)["detail"].to_list() == [f"[[{start},{start + 3}]]"]
