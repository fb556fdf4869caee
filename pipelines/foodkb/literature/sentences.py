"""Cutting a passage into sentences."""

import re
from collections.abc import Sequence
from itertools import pairwise

import sentencex  # type: ignore[import-untyped]

# sentencex also cuts inside "thiamine.HCl", before "(ii)" and in "S. lycopersicum".
_ENDS_A_SENTENCE = re.compile(r"""(?:[.!?]["'”’)\]]*[\d,\-–\[\]]*\s|\n)\s*$""")
_SHORT_GENUS = re.compile(r"\b[A-Z]\.\s+$")
_LOOK_BACK = 40  # characters


def sentence_spans(text: str, mentions: Sequence[tuple[int, int]] = ()) -> list[tuple[int, int]]:
    """Each sentence's start and end in code points, without space around. No mention is cut."""
    proposed = {found["start_index"] for found in sentencex.get_sentence_boundaries("en", text)}
    cuts = [
        cut
        for cut in sorted(proposed)
        if _is_boundary(text, cut) and not any(start < cut < end for start, end in mentions)
    ]
    return [
        (end - len(piece.lstrip()), start + len(piece.rstrip()))
        for start, end in pairwise([0, *cuts, len(text)])
        if (piece := text[start:end]).strip()
    ]


def _is_boundary(text: str, cut: int) -> bool:
    before = text[max(cut - _LOOK_BACK, 0) : cut]
    in_a_species = _SHORT_GENUS.search(before) and text[cut : cut + 1].islower()
    return bool(_ENDS_A_SENTENCE.search(before)) and not in_a_species
