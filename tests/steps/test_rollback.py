import pytest

from foodkb.errors import FoodkbError
from foodkb.steps.scores import promoted_id
from tests.samples import label_file, labelled


@pytest.fixture
def learn(foodkb, tmp_path):
    """Ends a round on more labels. With no validation split, every candidate wins."""

    def learn(start):
        rows = labelled(range(start, start + 4))
        foodkb("import", "labels", label_file(tmp_path / "labels.csv", rows))
        result = foodkb("train")
        foodkb("publish")
        return result

    return learn


def test_a_rollback_holds_until_it_is_released(foodkb, workspace, learn):
    first, second = learn(0)["model_id"], learn(4)["model_id"]
    assert [model["model_id"] for model in foodkb("rollback")["models"]] == [second, first]

    assert foodkb("rollback", "1")["model_id"] == promoted_id(workspace.head()) == first
    version = workspace.head().sha
    foodkb("rollback", first[:8])
    assert not foodkb("train")["trained"]
    assert workspace.head().sha == version

    third = learn(8)
    assert (third["promoted"], third["reason"]) == (False, "a rollback holds the live model")
    state = foodkb("status")
    assert (state["held"], state["model"]["model_id"]) == (True, first)

    foodkb("rollback", "--release")
    assert foodkb("train")["promoted"]
    state = foodkb("status")
    assert (state["held"], state["model"]["model_id"]) == (False, third["model_id"])


def test_a_model_that_was_rolled_back_from_does_not_return_by_itself(foodkb, workspace, learn):
    first, _ = learn(0)["model_id"], learn(4)
    foodkb("rollback", "round-1")
    foodkb("rollback", "--release")
    assert not foodkb("train")["trained"]
    assert promoted_id(workspace.head()) == first


def test_a_name_of_no_model_changes_nothing(foodkb, workspace):
    version = workspace.head().sha
    for name in ("7", "nonsense", ".*"):
        with pytest.raises(FoodkbError, match="lists them"):
            foodkb("rollback", name)
    assert foodkb("rollback", "--release")["held"] is False
    assert workspace.head().sha == version
