"""Made-up titles whose research objects follow a pattern."""

import json

THINGS = ["wheat", "rye", "barley straw", "oat", "red clover", "flax", "sugar beet", "hemp"]
PLACES = ["Wales", "Chile", "Nepal", "Kenya", "Norway", "Peru", "Japan", "Ghana"]


def title(number):
    thing, place = THINGS[number % 8], PLACES[number // 8 % 8]
    text = f"Yield of {thing} in {place}" + f", {1950 + number}" * (number >= 64)
    return {"id": f"t{number}", "text": text, "spans": [[9, 9 + len(thing)]]}


def write(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path
