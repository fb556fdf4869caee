"""Made-up sentences for tests, as hits and as label files."""

import csv
import json

from ruamel.yaml import YAML

FOODS = {"apple": 3750, "carrot": 4039, "garlic": 4682, "potato": 4113}


def pair(number, label=None, **changes):
    """A pair with a paper, a sentence and a relation of its own. Its wording tells its label."""
    food = list(FOODS)[number % len(FOODS)]
    chemical = f"chemical{number}"
    verb = "contains no" if label == "negative" else "is rich in"
    row = {
        "pmid": 900_000_000 + number,
        "sentence": f"The {food} {verb} {chemical}.",
        "food": food,
        "food_id": FOODS[food],
        "part": "",
        "chemical": chemical,
        "chemical_id": f"D{number:06}",
    }
    return row | ({"label": label} if label else {}) | changes


def labelled(numbers):
    return [pair(number, "negative" if number % 2 else "positive") for number in numbers]


def label_file(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def hits_file(path, rows):
    def tag(row, role, kind, prefix=""):
        start = row["sentence"].index(row[role])
        return f"{start}|{len(row[role])}|{kind}|{prefix}{row[f'{role}_id']}"

    hits = [
        {
            "pmid": row["pmid"],
            "text": row["sentence"],
            "annotations": [tag(row, "food", "species"), tag(row, "chemical", "chemical", "MESH:")],
        }
        for row in rows
    ]
    path.write_text(json.dumps(hits))
    return path


def set_params(workspace, **sections):
    """Edit params.yaml as a user would, leaving the edit uncommitted."""
    editor, path = YAML(), workspace.root / "params.yaml"
    document = editor.load(path)
    for section, values in sections.items():
        document[section].update(values)
    editor.dump(document, path)
