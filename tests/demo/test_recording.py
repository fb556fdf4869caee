import pytest

from foodkb.demo.recording import read_recording, widen_lists
from foodkb.demo.run import run_demo
from foodkb.errors import FoodkbError
from foodkb.tables import ITEMS
from tests import samples


def files(folder, pairs, answers):
    hits = samples.hits_file(folder / "hits.json", pairs)
    return hits, samples.label_file(folder / "answers.csv", answers)


def answered(rows, annotators="ab"):
    return [row | {"label": "positive", "annotator": name} for row in rows for name in annotators]


def built(workspace, foodkb, hits, answers):
    """The recorded items, and those of them that the hits give."""
    recorded = read_recording(workspace.task, hits, answers).items
    widen_lists(workspace, recorded)
    foodkb("import", "hits", hits)
    return recorded, recorded.join(workspace.head().read(ITEMS), on="item_id", how="semi")


@pytest.mark.parametrize("given", ["hits", "answers"])
def test_one_file_without_the_other_makes_nothing(tmp_path, given):
    paths = {"hits": None, "answers": None, given: tmp_path / "file"}
    with pytest.raises(FoodkbError, match="both --hits and --answers"):
        run_demo(tmp_path / "demo", "relations", **paths)
    assert not (tmp_path / "demo").exists()


def test_a_folder_with_files_in_it_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FoodkbError, match="not an empty folder"):
        run_demo(tmp_path, "relations", None, None)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_item_that_its_answers_cannot_finish_is_not_offered(workspace, tmp_path):
    twice, once = samples.pair(1), samples.pair(2)
    paths = files(tmp_path, [twice, once], answered([twice]) + answered([once], "a"))
    assert read_recording(workspace.task, *paths).items["chemical"].to_list() == ["chemical1"]


def test_finished_labels_cannot_be_replayed(workspace, tmp_path):
    rows = samples.labelled(range(2))
    with pytest.raises(FoodkbError, match="answers from 2 annotators"):
        read_recording(workspace.task, *files(tmp_path, rows, rows))


def test_the_lists_are_widened_to_the_recorded_foods_and_parts(workspace, foodkb, tmp_path):
    sentence = "The umbel of the skirret is rich in chemical1."
    row = samples.pair(1, sentence=sentence, food="skirret", food_id=999_999, part="umbel")
    _, found = built(workspace, foodkb, *files(tmp_path, [row], answered([row])))
    assert found.select("food", "part").rows() == [("skirret", "umbel")]


def test_the_real_hits_give_every_pair_that_has_recorded_answers(workspace, foodkb, real_data):
    hits = real_data / "litsense/rebuilt_round1.json"
    recorded, found = built(workspace, foodkb, hits, real_data / "relations/exports/round1.tsv")
    assert recorded.height == found.height == 1_919
