"""Results, for people or as JSON."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import typer


def _summary(result: Mapping[str, Any]) -> Iterator[str]:
    yield result["summary"]


def show(result: Any, as_json: bool, lines: Callable[[Any], Iterator[str]] = _summary) -> None:
    typer.echo(json.dumps(result, allow_nan=False) if as_json else "\n".join(lines(result)))


def evaluation(result: Mapping[str, Any]) -> Iterator[str]:
    yield f"Model {result['model_id']} on {result['n']:,} labels, with 95% intervals:"
    for name in result["intervals"]:
        yield f"  {name.replace('_', ' '):<21} {_figure(result, name)}"
    if result["not_judged"]:
        yield f"Left out: {result['not_judged']:,} items that are skips, conflicts or pending."
    if overlap := result["overlap_with_training"]:
        yield f"{overlap:,} of them share a paper, sentence or relation with the training labels."


def _figure(measures: Mapping[str, Any], name: str) -> str:
    interval = measures["intervals"][name]
    return f"{measures[name]:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"


def status(state: Mapping[str, Any]) -> Iterator[str]:
    alpha, model = state["agreement"]["alpha"], state["model"]
    rows = {
        "Round": f"{state['round']} ({state['phase']})",
        "Pool": f"{state['items']:,} items" + f" from {state['hits']:,} hits" * ("tiers" in state),
        "Dropped": _counts(state["dropped"]),
        "Answers": _counts(state["answers"]),
        "Labels": _counts(state["labels"]),
        "Splits": _counts(
            state["splits"] | {"left out of training": state["left_out_of_training"]}
        ),
        "Agreement": "not measurable yet" if alpha is None else f"Krippendorff's alpha {alpha:.2f}",
        "Model": model["model_id"] if model else "none promoted yet",
    }
    rows["Model"] += " (held by a rollback)" * state["held"]
    for split in ("val", "test") if model else ():
        if "f1" in model[split]["intervals"]:
            rows[f"  {split}"] = f"F1 {_figure(model[split], 'f1')} on {model[split]['n']:,} labels"
    if "tiers" in state:
        rows["Facts"] = _counts(state["tiers"])
        if model and state["threshold"] is None:
            rows["Facts"] += " (validation does not yet show predictions precise enough to publish)"
    yield from (f"{name:<11}{value}" for name, value in rows.items())
    yield f"\n{model['advice']['summary']}" if model else ""
    yield state["summary"]
