import json

import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from tests.made_up_hits import hit

APPLE = hit("An apple contains quercetin.")


def read(tmp_path, text):
    (tmp_path / "hits.json").write_text(text, encoding="utf-8")
    return hit_table(read_hits(tmp_path / "hits.json"), "import")


def test_a_recorded_reply_is_stored_as_it_came(real_data):
    path = real_data / "litsense/recorded_v2.json"
    given = json.loads(path.read_bytes())
    assert hit_table(read_hits(path), "import").select(*given[0]).to_dicts() == given


def test_a_hit_keeps_its_id_whatever_its_score_or_the_order_of_its_annotations(tmp_path):
    again = APPLE | {"score": 0.5, "pmid": "PMID:900000001"}
    again["annotations"] = APPLE["annotations"][::-1]
    others = [APPLE | {"pmid": 7}, APPLE | {"annotations": None}]
    ids = read(tmp_path, "\ufeff" + json.dumps([APPLE, again, *others]))["hit_id"]
    assert ids[0] == ids[1]
    assert ids.n_unique() == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<html>", "is not JSON"),
        (json.dumps([APPLE])[:-9], "is not JSON"),
        ("[" * 10_000, "is not JSON"),
        (json.dumps(APPLE) + "\n\n{", "row 3: it is not JSON"),
        (json.dumps([APPLE, APPLE | {"text": None}]), "hit 2: text"),
        (json.dumps([APPLE | {"pmid": "soon"}]), "hit 1: pmid: 'soon' is not a PMID"),
        (json.dumps([{"pmid": 1, "text": "Untagged."}]), "hit 1: annotations"),
    ],
    ids=["html", "cut", "deep", "lines", "text", "pmid", "annotations"],
)
def test_a_file_that_is_no_reply_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(FoodkbError, match=f"hits.json.*{message}"):
        read(tmp_path, text)
