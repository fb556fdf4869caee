"""From hits to pairs: every food with every chemical, alone and with every part."""

from collections import Counter

import polars as pl

from foodkb.relations.schema import MAX_SENTENCE_CHARS, SPANS, with_ids

#: The most in the published label sets is 80.
MAX_PAIRS_PER_SENTENCE = 1_000

# Only the first three pipes divide: a mutation's id holds more.
_ANNOTATION = r"(?s)^(?<start>-?\d+)\|(?<length>-?\d+)\|(?<type>[^|]*)\|(?<id>.*)$"
_MARK = "\x00"
_SPAN = pl.struct(pl.col("start", "end").cast(pl.Int32))


def build_pairs(
    hits: pl.DataFrame, foods: pl.DataFrame, parts: pl.DataFrame
) -> tuple[pl.DataFrame, Counter[str]]:
    """The pairs, in an order that does not depend on the hits', and what was dropped by reason."""
    dropped: Counter[str] = Counter()

    def keep(rows: pl.DataFrame, condition: pl.Expr, otherwise: str) -> pl.DataFrame:
        kept = rows.filter(condition)
        dropped[otherwise] += rows.height - kept.height
        return kept

    hits = keep(hits, pl.col("hit_id").is_first_distinct(), "hits_repeated")
    hits = keep(hits, pl.col("pmid").is_not_null(), "hits_without_pmid")
    hits = keep(hits, pl.col("text").str.len_chars() <= MAX_SENTENCE_CHARS, "hits_too_long")
    sentences = _sentences(hits)

    mentions = _mentions(sentences)
    mentions = keep(mentions, pl.col("end").is_not_null(), "mentions_malformed")
    mentions = mentions.filter(pl.col("type").is_in(["species", "chemical"]))
    mentions = keep(mentions, pl.col("in_text"), "mentions_outside_text")
    mentions = keep(mentions, pl.col("ids").list.len() > 0, "mentions_without_id")
    mentions = mentions.explode("ids").rename({"ids": "id"})
    is_chemical = pl.col("type") == "chemical"
    is_food = pl.col("id").is_in(foods["food_id"].implode())
    mentions = keep(mentions, is_chemical | is_food, "mentions_not_foods")

    food = _entities(mentions.filter(~is_chemical), "food")
    chemical = _entities(mentions.filter(is_chemical), "chemical")
    sentences = keep(sentences, pl.col("hit").is_in(food["hit"].implode()), "hits_without_food")
    has_chemical = pl.col("hit").is_in(chemical["hit"].implode())
    sentences = keep(sentences, has_chemical, "hits_without_chemical")
    whole = sentences.select("hit", part=pl.lit(None, pl.String), part_spans=pl.lit([], SPANS))
    part = pl.concat([whole, _parts(sentences, parts)])

    # Counted before they are built, so that no sentence can exhaust memory.
    size = _count(food) * _count(chemical) * _count(part)
    sentences = keep(sentences, size <= MAX_PAIRS_PER_SENTENCE, "hits_with_too_many_pairs")
    pairs = sentences.drop("annotations").join(food, "hit").join(chemical, "hit").join(part, "hit")
    pairs = with_ids(pairs.sort("hit", "food_id", "part", "chemical_id"))
    pairs = keep(pairs, pl.col("item_id").is_first_distinct(), "pairs_repeated")
    return pairs, +dropped


def _sentences(hits: pl.DataFrame) -> pl.DataFrame:
    sentences = hits.sort("pmid", "hit_id").select(
        "section",
        "annotations",
        paper_id=pl.format("PMID:{}", "pmid"),
        # Label Studio on PostgreSQL refuses a NUL. A space keeps the offsets.
        sentence=pl.col("text").str.replace_all("\x00", " ", literal=True),
    )
    return sentences.with_row_index("hit")


def _mentions(sentences: pl.DataFrame) -> pl.DataFrame:
    """A row for each annotation. One that cannot be read has a null end."""
    start, length, sentence = pl.col("start"), pl.col("length"), pl.col("sentence")
    listed = pl.col("id").str.split(";")
    one = pl.element().str.strip_chars()
    taxa = listed.list.eval("NCBITaxon:" + one.str.extract(r"^(\d+)$"))
    mesh = listed.list.eval("MESH:" + one.str.extract(r"^(?:MESH:)?([CD]\d+)$"))
    fits = (start >= 0) & (length > 0) & (start + length <= sentence.str.len_chars())
    return (
        sentences.filter(pl.col("annotations").list.len() > 0)
        .explode("annotations")
        .select("hit", "sentence", pl.col("annotations").str.extract_groups(_ANNOTATION))
        .unnest("annotations")
        .with_columns(
            pl.col("start", "length").cast(pl.Int32, strict=False).cast(pl.Int64),
            pl.col("type").str.to_lowercase(),
        )
        .with_columns(
            end=start + length,
            word=sentence.str.slice(start.clip(0), length.clip(0)).str.strip_chars(),
            ids=pl.when(pl.col("type") == "species").then(taxa).otherwise(mesh).list.drop_nulls(),
        )
        .select("hit", "start", "end", "type", "word", "ids", in_text=fits & (pl.col("word") != ""))
    )


def _entities(mentions: pl.DataFrame, role: str) -> pl.DataFrame:
    """A row for each id in each hit, named by its first mention."""
    return (
        mentions.unique(["hit", "id", "start", "end"])
        .sort("hit", "start", "end", descending=[False, False, True])
        .group_by("hit", pl.col("id").alias(f"{role}_id"))
        .agg(pl.col("word").first().alias(role), _SPAN.alias(f"{role}_spans"))
    )


def _parts(sentences: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
    """A row for each part that a sentence holds as whole words, in any letter case."""
    longest_first = sorted(parts["word"], key=len, reverse=True)
    words = "|".join(r"\s+".join(map(pl.escape_regex, word.split())) for word in longest_first)
    # Polars reports matches in bytes. Cutting the text at them gives offsets in code points.
    marked = pl.col("sentence").str.replace_all(
        rf"(?i)\b{{start-half}}(?:{words})\b{{end-half}}", f"{_MARK}${{0}}{_MARK}"
    )
    piece = pl.col("piece")
    return (
        sentences.select("hit", piece=marked.str.split(_MARK))
        .filter(piece.list.len() > 1)
        .with_columns(
            end=piece.list.eval(pl.element().str.len_chars().cum_sum()),
            number=pl.int_ranges(piece.list.len()),
        )
        .explode("piece", "end", "number")
        .filter(pl.col("number") % 2 == 1)
        .with_columns(
            start=pl.col("end") - piece.str.len_chars(),
            word=piece.str.to_lowercase().str.replace_all(r"\s+", " "),
        )
        .join(parts, "word", maintain_order="left")
        .group_by("hit", "part")
        .agg(part_spans=_SPAN)
    )


def _count(entities: pl.DataFrame) -> pl.Expr:
    """How many of the entities each hit has."""
    counts = entities.group_by("hit").len()
    return pl.col("hit").replace_strict(
        counts["hit"], counts["len"], default=0, return_dtype=pl.Int64
    )
