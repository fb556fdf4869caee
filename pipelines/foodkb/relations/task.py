"""What the `relations` task supplies to the loop."""

from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.literature.lexicon import starter_lists
from foodkb.literature.tables import FOODS, HITS, PARTS, QUERIES
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs
from foodkb.relations.schema import PAIR_COLUMNS
from foodkb.relations.screen import SCREEN
from foodkb.task import Models, Task


def _models() -> Models:
    from foodkb.relations import model

    return model


TASK = Task(
    name="relations",
    item_columns=PAIR_COLUMNS,
    tables=(HITS, QUERIES, FOODS, PARTS, FACTS, EVIDENCE),
    starter=starter_lists,
    source=HITS,
    lists=(FOODS, PARTS),
    build_items=build_pairs,
    read_labels=read_labels,
    screen=SCREEN,
    models=_models,
)
