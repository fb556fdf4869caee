"""Hits in LitSense's shape, written for tests."""

IDS = {
    "apple": "species|3750",
    "carrot": "species|4039",
    "chili": "species|4072",
    "Capsicum annuum": "species|4072",
    "rats": "species|10116",
    "quercetin": "chemical|MESH:D011794",
    "carotene": "chemical|MESH:D019207",
    "capsaicin": "chemical|MESH:D002211",
}


def hit(text, pmid=900000001, more=()):
    """A hit that tags the first mention of each name in IDS, and has `more` annotations."""
    tags = [f"{text.find(name)}|{len(name)}|{tag}" for name, tag in IDS.items() if name in text]
    return {"pmid": pmid, "text": text, "section": "abstract", "annotations": [*tags, *more]}
