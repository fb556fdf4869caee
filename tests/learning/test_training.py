import numpy as np
import pytest
import torch

from foodkb.errors import FoodkbError
from foodkb.learning.hardware import Hardware, find_hardware
from foodkb.learning.training import binary_losses, fit, rate_share, runs, seeded, shuffled_steps
from foodkb.params import Setting, parse_params, preset_text

CPU = Hardware(torch.device("cpu"), "fp32")
POINTS = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))
POSITIVE = (POINTS[:, 0] > POINTS[:, 1]).numpy()


def fit_line(piece_size):
    weight = torch.zeros(3, requires_grad=True)

    def logits(step):
        return ((rows, POINTS[rows] @ weight) for rows in runs(step, lambda _: 1, piece_size))

    steps = shuffled_steps(len(POINTS), Setting(10, 8, 0.2), seed=0)
    return weight, fit([(weight, 0.2)], steps, binary_losses(logits, POSITIVE, CPU), CPU)


def test_the_loop_learns_a_line():
    weight, losses = fit_line(8)
    assert np.mean((POINTS @ weight > 0).numpy() == POSITIVE) >= 0.95
    assert losses[0] == pytest.approx(np.log(2))
    assert np.mean(losses[-5:]) < 0.3


def test_cutting_a_step_into_pieces_changes_nothing():
    (whole, whole_losses), (cut, cut_losses) = fit_line(8), fit_line(3)
    assert torch.allclose(whole, cut, atol=1e-4)
    assert whole_losses == pytest.approx(cut_losses, abs=1e-4)


def test_each_parameter_moves_at_its_own_rate():
    slow, fast = torch.zeros(1, requires_grad=True), torch.zeros(1, requires_grad=True)
    fit([(slow, 0.01), (fast, 0.1)], [None], lambda _: [(slow + fast).sum()], CPU)
    assert (slow.item(), fast.item()) == pytest.approx((-0.01, -0.1))


def test_a_loss_that_is_not_a_number_is_an_error():
    weight = torch.zeros(1, requires_grad=True)
    with pytest.raises(FoodkbError, match="learning_rate"):
        fit([(weight, 0.1)], [None], lambda _: [(weight / 0).sum()], CPU)


def test_every_epoch_takes_each_example_once_in_a_new_order():
    steps = shuffled_steps(17, Setting(2, 16, 0.1), seed=0)
    assert [len(step) for step in steps] == [9, 8, 9, 8]
    first, second = steps[0] + steps[1], steps[2] + steps[3]
    assert first != second
    assert sorted(first) == sorted(second) == list(range(17))


@pytest.mark.parametrize("steps", [1, 2, 7, 200])
def test_the_rate_rises_to_its_peak_then_falls_and_is_never_zero(steps):
    shares = [rate_share(step, steps) for step in range(steps)]
    peak = shares.index(1.0)
    assert peak <= steps // 10
    assert shares[: peak + 1] == sorted(shares[: peak + 1])
    assert shares[peak:] == sorted(shares[peak:], reverse=True)
    assert min(shares) > 0


def test_runs_keep_to_the_limit_and_a_larger_thing_stands_alone():
    assert list(runs([2, 3, 9, 1, 1], lambda n: n, 5)) == [[2, 3], [9], [1, 1]]
    assert list(runs([], len, 5)) == []


def test_seeding_repeats_and_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    draws = []
    for _ in range(2):
        with seeded(1):
            draws.append(torch.rand(1).item())
    assert draws[0] == draws[1]
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_uses_bf16_only_when_it_has_it_and_may(monkeypatch, native):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    monkeypatch.delenv("FOODKB_PRECISION", raising=False)
    assert find_hardware().precision == ("bf16" if native else "int8")
    monkeypatch.setenv("FOODKB_PRECISION", "fp32")
    assert find_hardware().precision == "fp32"


def test_an_unknown_precision_is_refused(monkeypatch):
    monkeypatch.setenv("FOODKB_PRECISION", "double")
    with pytest.raises(FoodkbError, match="auto, fp32"):
        find_hardware()


@pytest.mark.parametrize("training", [{"epochs": []}, {"epochs": [3, 0]}, {"learning_rate": 5}])
def test_an_impossible_grid_is_refused(training):
    with pytest.raises(FoodkbError, match=next(iter(training))):
        parse_params(preset_text("default", {"training": training}))
