"""The titles paper's experiments: python -m benchmarks.study en|zh OUT [--titles 18449]

With --titles, the pool is filled up with titles spliced from two real ones, for timing only. The
baseline is then one CRF fitted to that pool, its features included.
"""

import argparse
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.published import data_file, labels, preset, trained, with_validation
from foodkb.steps import titles
from foodkb.steps.create import create_workspace
from foodkb.steps.label_import import import_labels
from foodkb.tables import TRAIN
from foodkb.titles.model import labelled
from foodkb.titles.task import TASK
from tests.titles.made_up import write


def filled(real: list[tuple[str, list]], size: int) -> list[tuple[str, list]]:
    """Each new title is the first half of one real title and the second half of another."""
    made, draw = dict(real), random.Random(0)
    while len(made) < size:
        (first, early), (second, late) = draw.sample(real, 2)
        cut, start = len(first) // 2, len(second) // 2
        moved = [(a - start + cut, b - start + cut) for a, b in late if a >= start]
        made[first[:cut] + second[start:]] = [span for span in early if span[1] <= cut] + moved
    return list(made.items())


def main(language: str, out: Path, size: int) -> None:
    train, val = with_validation(TASK, labels(TASK, f"titles/{language}/pool.jsonl"))
    with TemporaryDirectory() as folder:
        workspace = create_workspace(Path(folder, "titles"), "titles", "paper")
        for split, rows in {"train": filled(labelled(train), size), "val": labelled(val)}.items():
            file = Path(folder, "labels.jsonl")
            write(file, ({"title": title, "spans": spans} for title, spans in rows))
            import_labels(workspace, [file], split)
        import_labels(workspace, [data_file(f"titles/{language}/test.jsonl")], "test")
        began = time.perf_counter()
        result = titles.study(workspace.head(), out, 5)
        seconds, pool = time.perf_counter() - began, workspace.head().read(TRAIN)
        with trained(TASK, pool, val, preset(TASK, "paper")):
            one_fit = time.perf_counter() - began - seconds
    print(result["summary"], result["cross_validation"], sep="\n")
    print(f"{pool.height} titles: {seconds:.0f} s, or {seconds / one_fit:.1f} times one fit.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("language", choices=["en", "zh"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--titles", type=int, default=0)
    arguments = parser.parse_args()
    main(arguments.language, arguments.out, arguments.titles)
