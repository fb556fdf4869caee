"""Hits in LitSense's shape and papers in PubTator3's, written for tests."""

import json
import re

from foodkb.literature.replay import Response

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


def paper(pmid, **sections):
    """A BioC document that tags every mention of each name in IDS."""
    passages, offset = [], 0
    for section, text in sections.items():
        annotations = [
            {
                "infons": {"type": tag.split("|")[0].title(), "identifier": tag.split("|")[1]},
                "text": name,
                "locations": [{"offset": offset + found.start(), "length": len(name)}],
            }
            for name, tag in IDS.items()
            for found in re.finditer(name, text)
        ]
        infons = {"section_type" if section.isupper() else "type": section}
        passages.append(dict(infons=infons, offset=offset, text=text, annotations=annotations))
        offset += len(text) + 1
    return {"id": "77", "pmid": pmid, "passages": passages}


def pubtator(pages, requests):
    """Answers as PubTator3 would for a search that finds these pages of papers."""

    def respond(path, fields):
        requests.append((path, fields))
        if path == "/search/":
            results = [{"pmid": each["pmid"]} for each in pages[int(fields["page"]) - 1]]
            return Response(200, json.dumps({"results": results, "total_pages": len(pages)}))
        assert path == "/publications/export/biocjson"
        wanted = fields["pmids"].split(",")
        known = [p for page in pages for p in page if str(p["pmid"]) in wanted and p["passages"]]
        return Response(200, json.dumps({"PubTator3": known})) if known else Response(400, "")

    return respond
