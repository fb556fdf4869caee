import pytest

from foodkb.errors import FoodkbError
from foodkb.tables import LABELS, TRAIN
from tests.samples import label_file, labelled, pair


@pytest.mark.parametrize(
    ("name", "items", "counts"),
    [
        ("round1.tsv", 1919, dict(positive=499, negative=865, skip=124, conflict=431, pending=0)),
        ("val.tsv", 1279, dict(positive=295, negative=530, skip=91, conflict=360, pending=3)),
    ],
)
def test_published_exports_give_their_consensus(foodkb, workspace, real_data, name, items, counts):
    foodkb("import", "labels", real_data / "relations/exports" / name)
    status, version = foodkb("status"), workspace.head().sha
    assert (status["items"], status["labels"]) == (items, counts)
    assert foodkb("import", "labels", real_data / "relations/exports" / name)["new_answers"] == 0
    assert workspace.head().sha == version


def test_papers_splits_are_kept_apart(foodkb, workspace, real_data):
    for name, split in (("train_pool", "train"), ("val", "val"), ("test", "test")):
        foodkb("import", "labels", real_data / f"relations/paper/{name}.tsv", "--split", split)
    status = foodkb("status")
    assert status["labels"]["positive"] == 453 + 116 + 129
    assert (status["splits"]["val"], status["splits"]["test"]) == (300, 300)
    assert status["left_out_of_training"] == 1000 - status["splits"]["train"] >= 8


def test_label_sharing_anything_with_a_held_out_item_is_kept_but_not_trained_on(
    foodkb, workspace, tmp_path
):
    held_out = pair(0, "positive")
    sharing = [
        pair(1, "positive", pmid=held_out["pmid"]),
        pair(2, "positive", sentence=held_out["sentence"]),
        pair(4, "positive", chemical_id=held_out["chemical_id"]),
    ]
    foodkb("import", "labels", label_file(tmp_path / "a.csv", [*sharing, *labelled([5])]))
    result = foodkb(
        "import", "labels", label_file(tmp_path / "b.csv", [held_out]), "--split", "test"
    )
    assert (result["left_out_of_training"], result["labels"]["positive"]) == (3, 4)
    assert workspace.head().read(TRAIN)["chemical"].to_list() == ["chemical5"]


def test_item_can_leave_training_but_never_a_held_out_split(foodkb, workspace, tmp_path):
    file = label_file(tmp_path / "a.csv", labelled([1]))
    for split, stays in (("train", "train"), ("val", "val"), ("train", "val"), ("test", "val")):
        foodkb("import", "labels", file, "--split", split)
        assert workspace.head().read(LABELS)["split"].to_list() == [stays]


def test_last_imported_label_stands_even_when_it_returns_to_an_earlier_one(
    foodkb, workspace, tmp_path
):
    for label in ("positive", "skip", "positive", "positive", "skip"):
        foodkb("import", "labels", label_file(tmp_path / "a.csv", [pair(1, label)]))
        assert workspace.head().read(LABELS)["label"].to_list() == [label]
    assert foodkb("status")["answers"] == {"finished": 4}


def test_one_bad_file_imports_nothing(foodkb, workspace, tmp_path):
    version = workspace.head().sha
    good = label_file(tmp_path / "good.csv", labelled([1]))
    for rows, cause in (([pair(2, "maybe")], "maybe"), ([pair(2)], "holds no labels")):
        with pytest.raises(FoodkbError, match=cause):
            foodkb("import", "labels", good, label_file(tmp_path / "bad.csv", rows))
    assert workspace.head().sha == version
