"""Each shortcut of the entailment model, against transformers' plain fp32 result."""

import dataclasses

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from foodkb.learning.base_models import find_base
from foodkb.learning.hardware import Hardware
from foodkb.learning.training import seeded
from foodkb.relations import model
from foodkb.relations.model import entailment, reading
from foodkb.relations.model.encoding import marked, read_vocabulary
from foodkb.relations.model.encoding import one_pass as grouped
from foodkb.relations.model.int8 import Int8Linear
from tests import tiny_model
from tests.tiny_model import LABELLED, frame, pair, settings

PAIRS = frame(
    *LABELLED.head(6).to_dicts(), pair("apple " + "and so on " * 60 + "iron", "apple", "iron")
)
CPU = Hardware(torch.device("cpu"), "fp32")


class PaddedLikeAGpu(Hardware):
    is_gpu = True

    def put(self, tensor):
        return tensor


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return find_base(str(tiny_model.build(tmp_path_factory.mktemp("base"))), None)


@pytest.fixture(scope="module")
def plain(base):
    """transformers' own network, on one sequence with its [CLS] at `head`."""
    network = AutoModelForSequenceClassification.from_pretrained(base.folder).eval()

    @torch.no_grad()
    def logit(ids, positions, sees, head):
        encoder = network.deberta.encoder
        distances = encoder.get_rel_pos(torch.zeros(1, len(ids), 1))[0]
        states = encoder(
            network.deberta.embeddings(torch.tensor(ids)[None]),
            torch.tensor(sees)[None],
            relative_pos=distances[positions][:, positions][None],
        ).last_hidden_state
        classes = network.classifier(network.pooler(states[:, head:]))[0]
        return float(classes[1] - classes[[0, 2]].logsumexp(0))

    return logit


@torch.no_grad()
def logits(base, hardware, encode):
    opened = entailment.Entailment(base, hardware, "marked" if encode is marked else "one-pass")
    rows, pieces = zip(*opened.logits(opened.groups(PAIRS), None, keep=False), strict=True)
    return torch.cat(pieces).numpy()[np.argsort(np.concatenate(rows))]


@pytest.mark.parametrize("hardware", [CPU, PaddedLikeAGpu(*dataclasses.astuple(CPU))])
@pytest.mark.parametrize("encode", [marked, grouped])
def test_packed_pairs_score_as_each_does_alone_in_transformers(base, plain, hardware, encode):
    expected = []
    for row in range(PAIRS.height):
        (alone,) = encode(PAIRS[row], read_vocabulary(base.folder / "tokenizer.json"))
        start = len(alone.sentence)
        sees = np.ones((start + len(alone),) * 2, int)
        sees[:start, start:] = 0
        ids, positions = [*alone.sentence, *alone.ids], [*range(start), *alone.positions]
        expected.append(plain(ids, positions, sees, start))
    assert logits(base, hardware, encode) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_lower_precision_stays_near_fp32(base, precision):
    lower = logits(base, dataclasses.replace(CPU, precision=precision), grouped)
    assert 0 < np.abs(lower - logits(base, CPU, grouped)).max() < 0.1


def test_a_gradient_through_int8_stays_near_the_exact_one():
    with seeded(0):
        weight, bias, states = torch.randn(48, 32), torch.randn(48), torch.randn(5, 32)
        pull = torch.randn(5, 48) * torch.tensor([1, 1e-3, 1e-9, 0, 1])[:, None]
    (found,) = torch.autograd.grad(Int8Linear(weight, bias)(states.requires_grad_()), states, pull)
    exact = pull @ weight
    assert ((found - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()


@pytest.mark.parametrize(("preset", "room"), [("default", 0), ("fast", 20_000)])
def test_kept_texts_change_no_result(base, tmp_path, monkeypatch, preset, room):
    def scores():
        entailment._opened.cache_clear()
        model.train(LABELLED, LABELLED, settings(base.folder, preset, epochs=2), tmp_path)
        return model.load(tmp_path)(LABELLED)["score"].to_numpy()

    monkeypatch.setenv("FOODKB_PRECISION", "fp32")
    with_room = scores()
    monkeypatch.setattr(reading, "MOST_BYTES", room)
    assert scores() == pytest.approx(with_room, abs=1e-3)
