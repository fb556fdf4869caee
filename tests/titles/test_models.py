from itertools import product

import pytest
import torch

from foodkb.annotation.consensus import consensus
from foodkb.learning.model_folder import scored
from foodkb.params import parse_params, preset_text
from foodkb.titles import model
from foodkb.titles.files import read_labels
from foodkb.titles.metrics import SPANS
from foodkb.titles.model import baselines, segments
from foodkb.titles.model.features import features
from foodkb.titles.schema import title_items
from tests import tiny_model
from tests.titles.made_up import title, write


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    file = read_labels(write(tmp_path_factory.mktemp("t") / "t.jsonl", map(title, range(64))))
    return consensus(file.items, file.answers)


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_a_stored_tagger_has_learnt_its_labels_and_takes_odd_titles(titles, preset, tmp_path):
    base = {"base": str(tiny_model.build_bert(tmp_path / "bert"))}
    changes = {"model": base, "training": {"epochs": 10, "learning_rate": 3e-3}}
    params = parse_params(preset_text(preset, changes, "titles"))
    model.train(titles[:48], titles[48:56], params, tmp_path / "out")
    scorer = model.load(tmp_path / "out")
    assert SPANS.point(scored(titles[56:], scorer))["f1"] > 0.8
    odd = ["x", "🥕 [SEP] 基于CT的研究", "a " * 499, "\u200b", "é" * 1000]
    assert scorer(title_items(odd, [None] * 5))["score"].is_between(0.5, 1).sum() == 5
    assert scorer(titles.clear()).is_empty()


def test_chinese_titles_get_the_chinese_base(tmp_path):
    rows = [{"text": "肺癌研究", "spans": [[0, 2]]}]
    file = read_labels(write(tmp_path / "t.jsonl", rows))
    chinese = str(tiny_model.build_bert(tmp_path / "bert"))
    changes = {"model": {"base": str(tmp_path / "missing"), "chinese_base": chinese}}
    labelled = consensus(file.items, file.answers)
    model.train(
        labelled, labelled, parse_params(preset_text("default", changes, "titles")), tmp_path
    )
    assert model.Card.read(tmp_path).model.base == chinese


def test_span_probabilities_equal_a_sum_over_every_reading():
    torch.manual_seed(0)
    states = torch.randn(1, 5, 8)
    scores = segments.SpanHead(8)(states, states, torch.tensor([4])).detach()
    spans = [(start, end) for end in range(4) for start in range(end + 1)]
    weights = {}
    for taken in product([0, 1], repeat=len(spans)):
        reading = [span for span, is_in in zip(spans, taken, strict=True) if is_in]
        places = [at for start, end in reading for at in range(start, end + 1)]
        if len(places) == len(set(places)):
            weights[tuple(reading)] = torch.e ** sum(float(scores[0, e, e - s]) for s, e in reading)
    found = segments.probabilities(scores)[0]
    for start, end in spans:
        share = sum(w for reading, w in weights.items() if (start, end) in reading)
        assert found[end, end - start] == pytest.approx(share / sum(weights.values()), abs=1e-5)


def test_chinese_features_are_the_papers():
    cancer = list(features("基于CT的肺癌诊断", 2, ["基于"]))[5]
    wanted = ["kind1=chinese", "position=6", "word1=n/end", "frequent=基于 -5", "last=肺癌诊断"]
    assert {*wanted, "unigram0=的", "bigram1=肺 癌"} <= set(cancer)


def test_baselines_find_plain_objects(titles):
    text = "Effect of nitrogen on winter wheat: a case study"
    assert [text[a:b] for a, b in baselines.by_rules(text)] == ["nitrogen", "winter wheat"]
    assert baselines.by_rules("肺癌与吸烟的研究") == [(0, 2), (3, 5)]
    assert baselines.hmm(model.labelled(titles))("Yield of red clover in Peru") == [(9, 19)]


def test_metrics_count_exact_spans_and_whole_titles(titles):
    said = ["[[9,14]]", "[[9,11],[16,21]]", "[]"]
    rows = titles[:3].with_columns(predicted=titles["detail"][:3].clone().scatter([0, 1, 2], said))
    expected = {"precision": 1 / 3, "recall": 1 / 3, "f1": 1 / 3, "accuracy": 1 / 3}
    assert SPANS.point(rows) == pytest.approx(expected, abs=1e-5)
