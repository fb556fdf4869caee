import polars as pl
import pytest

from foodkb.errors import FoodkbError
from foodkb.learning.comparison import by_round, verdicts
from foodkb.relations import model
from tests.samples import label_file, labelled, set_params


def test_simulation_writes_its_results_and_resumes(foodkb, workspace, tmp_path, monkeypatch):
    with pytest.raises(FoodkbError, match="import labels"):
        foodkb("simulate", "--out", tmp_path / "out")
    set_params(workspace, training={"epochs": 2})
    for split, numbers in {"train": range(24), "test": range(100, 120)}.items():
        foodkb(
            "import", "labels", label_file(tmp_path / "l.csv", labelled(numbers)), "--split", split
        )
    version, trainings, train = workspace.head().sha, [], model.train

    def counted(rows, *rest):
        trainings.append(rows.height)
        if len(trainings) == 3:
            raise FoodkbError("interrupted")
        return train(rows, *rest)

    monkeypatch.setattr(model, "train", counted)
    words = ["simulate", "--strategy", "mix", "--size", 10, "--seeds", 2, "--out", tmp_path / "out"]
    with pytest.raises(FoodkbError, match="interrupted"):
        foodkb(*words)
    result = foodkb(*words)

    # Only the interrupted training is done again; a seed's last model serves both strategies.
    assert trainings[2] == trainings[3]
    assert (trainings[:2] + trainings[3:]).count(24) == 2
    before = len(trainings)
    runs = pl.read_csv(tmp_path / "out/rounds.csv")
    assert runs["labels"].to_list() == [10, 20, 24] * 4
    assert set(runs.filter(round=3)["positives"]) == {12}
    assert runs["minutes"][0] == pytest.approx(2 * 10 * 32 / 60, abs=0.1)
    assert [row["strategy"] for row in result["strategies"]] == ["mix", "random"]
    plots = {file.stem for file in (tmp_path / "out").glob("*.svg")}
    assert plots == {"learning", "effort", "discovery", "precision_recall", "roc"}
    assert "## specificity" in (tmp_path / "out/table.md").read_text()
    assert foodkb(*words) == result
    assert (len(trainings), workspace.head().sha) == (before, version)


def test_strategies_are_compared_with_random_round_by_round():
    found = {"likely": [5, 18, 27, 30], "random": [5, 12, 18, 30]}
    runs = pl.DataFrame(
        {"strategy": name, "seed": seed, "round": number, "labels": 10 * number, "minutes": number}
        | {"positives": count + seed, "f1": count / 30}
        for name, counts in found.items()
        for number, count in enumerate(counts, 1)
        for seed in (-1, 0, 1)
    )
    likely, random = verdicts(runs, 0.9)["strategies"]
    assert (likely["labels"], random["labels"]) == (30, 40)
    assert (likely["discovery_gain"], random["discovery_gain"]) == (pytest.approx(0.5), 0)
    p = by_round(runs, "positives").filter(strategy="likely")["p"]
    assert (p < 0.05).to_list() == [False, True, True, False]
