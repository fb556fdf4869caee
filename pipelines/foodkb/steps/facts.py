"""The `facts` stage."""

from foodkb.knowledge.facts import build_facts
from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.knowledge.threshold import publishing_threshold
from foodkb.literature.tables import FOODS
from foodkb.steps.scores import held_out_scores, promoted_id, scores_of
from foodkb.tables import ITEMS, LABELS, VAL
from foodkb.workspace.folder import Folder


def facts(folder: Folder) -> None:
    threshold = publishing_threshold(
        held_out_scores(folder, VAL), folder.params.facts.min_precision
    )
    scores = scores_of(folder, promoted_id(folder))
    asserted, evidence = build_facts(
        folder.scan(ITEMS), folder.read(LABELS), scores, threshold, folder.read(FOODS)
    )
    folder.replace(FACTS, asserted)
    folder.replace(EVIDENCE, evidence)
    tiers = {tier: asserted.filter(tier=tier).height for tier in ("annotated", "predicted")}
    folder.put_json(
        "metrics/facts.json", {"facts": asserted.height, **tiers, "threshold": threshold}
    )
