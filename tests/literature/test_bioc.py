import gzip
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.errors import FoodkbError
from foodkb.literature.bioc import parse_documents
from foodkb.literature.hit_files import read_hits
from foodkb.literature.sentences import sentence_spans
from tests.made_up_hits import paper

PAPER = paper(5, title="🥕 On carrot", abstract="We looked.  The 𝛽 apple has quercetin. Ask rats.")


def mentions(hits):
    """Each annotation as its paper, its slice, its type and its id."""
    return [
        (hit["pmid"], hit["text"][int(start) :][: int(length)], kind, identifier)
        for hit in hits
        for start, length, kind, identifier in (tag.split("|", 3) for tag in hit["annotations"])
    ]


@pytest.mark.parametrize(("name", "count"), [("abstracts", 4116), ("full_text", 616)])
def test_every_real_span_is_carried_over_to_its_sentence(real_data, name, count):
    path = real_data / f"pubtator3/{name}.biocjson"
    expected = [
        (
            int(document["pmid"]),
            passage["text"][place["offset"] - passage["offset"] :][: place["length"]],
            annotation["infons"]["type"].lower(),
            annotation["infons"].get("identifier") or "-",
        )
        for document in json.loads(path.read_bytes())["PubTator3"]
        for passage in document["passages"]
        if passage["infons"].get("section_type") not in ("REF", "ABBR", "AUTH_CONT", "ACK_FUND")
        for annotation in passage["annotations"]
        for place in annotation["locations"]
    ]
    hits = read_hits(path)
    assert Counter(mentions(hits)) == Counter(expected)
    assert len(expected) == count
    assert max(len(hit["text"]) for hit in hits) < 1500


def test_a_mention_whose_text_differs_from_its_slice_is_its_slice(real_data):
    found = mentions(read_hits(real_data / "pubtator3/abstracts.biocjson"))
    assert found.count((40376969, "a-ketoglutarate", "chemical", "MESH:D007656")) == 4


def test_a_paper_gives_its_tagged_sentences_with_offsets_of_their_own():
    assert [(h["section"], h["text"], h["annotations"]) for h in parse_documents([PAPER])] == [
        ("title", "🥕 On carrot", ["5|6|species|4039"]),
        (
            "abstract",
            "The 𝛽 apple has quercetin.",
            ["6|5|species|3750", "16|9|chemical|MESH:D011794"],
        ),
        ("abstract", "Ask rats.", ["4|4|species|10116"]),
    ]


def test_full_text_loses_its_references_and_its_id_is_never_taken_for_a_pmid():
    full = paper(None, RESULTS="An apple.", REF="A carrot.")
    hits = parse_documents([full, paper(None, title="A chili.")])
    assert [(hit["pmid"], hit["text"]) for hit in hits] == [(None, "An apple."), (77, "A chili.")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"PubTator3": [PAPER, PAPER]}),
        json.dumps({"source": "PubTator", "documents": [PAPER, PAPER]}, indent=1),
        json.dumps([PAPER, PAPER]),
        f"{json.dumps(PAPER)}\r\n\r\n{json.dumps(PAPER)}\r\n",
    ],
    ids=["reply", "collection", "array", "lines"],
)
def test_each_form_of_bioc_is_read_plain_or_gzipped(tmp_path, text):
    (tmp_path / "a.biocjson").write_text(text)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(text.encode()))
    for path in tmp_path.iterdir():
        assert read_hits(path) == parse_documents([PAPER]) * 2


def test_a_bad_document_is_named(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([PAPER, {"passages": [{"text": "No offset."}]}]))
    with pytest.raises(FoodkbError, match=r"a\.json.*document 2: passages: 1: offset"):
        read_hits(tmp_path / "a.json")


@pytest.mark.parametrize(
    "sentence",
    [
        "It was high in tomato (S. lycopersicum cv. Roma).",
        "We grew (i) wheat and (ii) rye.",
        "It took 2 mg thiamine.HCl, e.g. at pH 7.5 (Fig. 2).",
    ],
)
def test_a_sentence_is_cut_only_at_its_end(sentence):
    text = f"First things first. {sentence} Then more."
    assert text[slice(*sentence_spans(text)[1])] == sentence


WORDS = ["apple", "quercetin", "It ends.", "S.", "🥕", "İ", "\n", "\n\n", "(ii)", '"', "?", "\x00"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join), st.data())
def test_any_mention_keeps_its_slice_wherever_the_text_is_cut(text, data):
    text = f"A {text} z"
    ends = [at for at, letter in enumerate(text) if not letter.isspace()]
    start, last = sorted(data.draw(st.tuples(*[st.sampled_from(ends)] * 2)))
    place = {"offset": 100 + start, "length": last + 1 - start}
    annotation = {"infons": {"type": "Gene"}, "locations": [place]}
    passage = {"offset": 100, "text": text, "annotations": [annotation]}
    hits = parse_documents([{"pmid": 1, "passages": [passage]}])
    assert mentions(hits) == [(1, text[start : last + 1], "gene", "-")]
