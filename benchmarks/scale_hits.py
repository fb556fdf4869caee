"""Made-up hits whose sentences are shaped like real ones."""

import random
import re
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import read_foods, read_parts
from foodkb.relations.pairs import build_pairs

FOOD_LIST, PART_LIST = "lexicon/Food.csv", "lexicon/food_parts.txt"
CHEMICALS = 8_000
SENTENCES_PER_PAPER = 2


def made_up_hits(data: Path, seed: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Endless hits, each with the number of pairs that it gives.

    Each has the length and the numbers of foods, chemicals and parts of a random real sentence.
    Its other words are drawn from all of them, so that it compresses no better than real text.
    Foods and chemicals have a long tail, and garlic is the commonest food.
    """
    foods, parts = read_foods([data / FOOD_LIST]), read_parts([data / PART_LIST])
    real = hit_table(read_hits(data / "litsense/rebuilt_round1.json"), "import")
    shapes = (
        build_pairs(real, foods, parts)[0]
        .group_by("paper_id", "sentence", maintain_order=True)
        .agg(pl.col("food_id", "chemical_id", "part").drop_nulls().n_unique())
        .select(pl.col("sentence").str.count_matches(" "), "food_id", "chemical_id", "part")
        .rows()
    )
    part_words = {word for words in parts["word"] for word in words.split()}

    def names_no_part(text: str) -> bool:
        return part_words.isdisjoint(re.findall(r"\w+", text.lower()))

    words = list(filter(names_no_part, " ".join(real["text"]).split()))
    taxa = foods.unique("food_id", keep="first", maintain_order=True).sort(
        pl.col("name").str.to_lowercase() != "garlic", maintain_order=True
    )
    food_tags = [
        (name if names_no_part(name) else f"food{n}", f"species|{taxon.partition(':')[2]}")
        for n, (taxon, name, _) in enumerate(taxa.rows())
    ]
    chemical_tags = [(f"compound-{n}", f"chemical|MESH:C{n:06}") for n in range(CHEMICALS)]
    part_tags = [(name, "") for name in parts["part"].unique().sort() if " " not in name]
    lists = [(tags, _long_tail(len(tags))) for tags in (food_tags, chemical_tags, part_tags)]

    rng = random.Random(seed)
    for number in count():
        length, *sizes = rng.choice(shapes)
        tokens = [(word, "") for word in rng.choices(words, k=max(length + 1 - sum(sizes), 3))]
        for (tags, weights), size in zip(lists, sizes, strict=True):
            chosen: dict[tuple[str, str], None] = {}
            while len(chosen) < size:
                chosen[rng.choices(tags, cum_weights=weights)[0]] = None
            for token in chosen:
                tokens.insert(rng.randrange(len(tokens)), token)
        pmid = 900_000_000 + 1_000_000 * (seed + 1) + number // SENTENCES_PER_PAPER
        yield _hit(pmid, tokens), sizes[0] * sizes[1] * (sizes[2] + 1)


def _long_tail(size: int) -> list[float]:
    return list(accumulate(1 / (rank + 20) for rank in range(size)))


def _hit(pmid: int, tokens: list[tuple[str, str]]) -> dict[str, Any]:
    starts = accumulate((len(word) + 1 for word, _ in tokens), initial=0)
    placed = zip(starts, tokens, strict=False)
    return {
        "pmid": pmid,
        "section": "abstract",
        "text": " ".join(word for word, _ in tokens),
        "annotations": [f"{start}|{len(word)}|{tag}" for start, (word, tag) in placed if tag],
    }
