import re

from foodkb.steps import reporting
from tests.samples import label_file, labelled, pair

MARKUP = "<script>alert(1)</script> & {{ 7 * 7 }}"
LIVE = {"running": [], "failed": [], "controls": []}


def test_the_report_of_an_empty_workspace_says_what_comes_next(foodkb, tmp_path):
    foodkb("report", "--out", tmp_path / "report.html")
    assert "The pool is empty" in (tmp_path / "report.html").read_text()


def test_the_pages_load_nothing_and_show_markup_as_typed(foodkb, workspace, tmp_path):
    rows = [*labelled(range(8)), pair(10, "positive", sentence=f"garlic {MARKUP} chemical10")]
    foodkb("import", "labels", label_file(tmp_path / "train.csv", rows))
    val = label_file(tmp_path / "val.csv", labelled(range(20, 30)))
    foodkb("import", "labels", val, "--split", "val")
    for step in ("train", "publish"):
        foodkb(step)
    foodkb("report", "--out", tmp_path / "report.html")

    report = (tmp_path / "report.html").read_text()
    assert report.count("<svg") == 2  # learning and calibration
    assert "it is the first trained model" in report
    found = reporting.search(workspace, LIVE, "GARLIC", "")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; &amp; {{ 7 * 7 }}" in found
    assert 'href="https://pubmed.ncbi.nlm.nih.gov/900000010/"' in found
    for page in (report, found, reporting.search(workspace, LIVE, f'">{MARKUP}', "")):
        assert not re.search(r"<script(?! nonce)|<img|\ssrc=|@import|url\((?!#)", page)
