"""Scoring and training beside the paper's plain method: python -m benchmarks.speed [PRESET...]

The baseline is BERT-base cased in fp32, one pass a pair, in shuffled padded batches. Its scoring
is timed on a random fifth of the pairs, and its training is extrapolated from 20 steps.
"""

import argparse
import math
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.published import data_file, labels, preset, trained
from foodkb.learning.hardware import find_hardware
from foodkb.literature import lexicon
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.relations.pairs import build_pairs
from foodkb.relations.schema import relation_text
from foodkb.relations.task import TASK

BASELINE, STEPS = "google-bert/bert-base-cased", 20


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def baseline(pairs: pl.DataFrame, train: pl.DataFrame) -> tuple[float, float]:
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    network = AutoModelForSequenceClassification.from_pretrained(BASELINE)
    optimiser = torch.optim.AdamW(network.parameters(), 2e-5)

    def run(rows: pl.DataFrame, **targets: torch.Tensor) -> torch.Tensor:
        texts = rows["sentence"].to_list(), [relation_text(row) for row in rows.to_dicts()]
        inputs = tokenizer(*texts, padding=True, truncation=True, return_tensors="pt")
        return network(**inputs, **targets)[0]

    def learn() -> None:
        for rows in train.sample(16 * STEPS, seed=0, shuffle=True).iter_slices(16):
            run(rows, labels=torch.tensor(rows["label"] == "positive").long()).backward()
            optimiser.step()
            optimiser.zero_grad()

    sample = pairs.sample(fraction=0.2, seed=0, shuffle=True)
    with torch.no_grad():
        scoring = seconds(lambda: [run(rows) for rows in sample.iter_slices(4)])
    network.train()
    return sample.height / scoring, seconds(learn) / STEPS * 3 * math.ceil(train.height / 16)


def ours(
    name: str, pairs: pl.DataFrame, train: pl.DataFrame, val: pl.DataFrame
) -> tuple[float, ...]:
    began = time.perf_counter()
    with trained(TASK, train, val, preset(TASK, name)) as folder:
        training = time.perf_counter() - began
        scorer = TASK.models().load(folder)
        stored = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
    rate = pairs.height / seconds(lambda: scorer(pairs))
    return rate, training, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, stored


def apart(work: Callable[..., tuple[float, ...]], *arguments: object) -> tuple[float, ...]:
    """In a new process, so that nothing is cached and peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main(presets: list[str], validated: bool) -> None:
    hits = hit_table(read_hits(data_file("litsense/rebuilt_round1.json")), "import")
    foods = lexicon.read_all_foods([data_file("lexicon/Food.csv")]).drop_nulls("food_id")
    pairs, _ = build_pairs(hits, foods, lexicon.read_parts([data_file("lexicon/food_parts.txt")]))
    train = labels(TASK, "relations/paper/train_pool.tsv")
    val = labels(TASK, "relations/paper/val.tsv") if validated else train.clear()
    print(f"{pairs.height} pairs, {torch.get_num_threads()} threads, {find_hardware()}")
    plain_rate, plain_training = apart(baseline, pairs, train)
    print(f"baseline: {plain_rate:.1f} pairs/s; training {plain_training:.0f} s", flush=True)
    for name in presets:
        rate, training, memory, stored = apart(ours, name, pairs, train, val)
        print(
            f"{name}: {rate:.1f} pairs/s ({rate / plain_rate:.1f}x); training {training:.0f} s "
            f"({plain_training / training:.1f}x); {memory:.1f} GB at most; {stored:.0f} MB stored",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("presets", nargs="*", default=["default", "fast"])
    parser.add_argument("--validation", action="store_true", help="and so with a first pass")
    arguments = parser.parse_args()
    main(arguments.presets, arguments.validation)
