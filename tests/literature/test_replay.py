from foodkb.literature.client import Client
from foodkb.literature.litsense import SERVICE, search
from foodkb.literature.replay import serve_hits
from tests.made_up_hits import hit


def test_every_hit_is_served_within_the_limit_whatever_is_asked(monkeypatch):
    hits = [hit(f"Sample {n} of apple contains quercetin.") for n in range(250)]
    with serve_hits(hits) as url:
        monkeypatch.setenv("FOODKB_LITSENSE_URL", url)
        monkeypatch.setenv("FOODKB_LITSENSE_INTERVAL", "0")
        with Client(SERVICE) as client:
            names = ["fig", "apple", "oat", "pea", "Sample 7 of", "fig"]
            fig, apple, oat, pea, seventh, fig_again = (
                search(client, f"{name} contains").hits for name in names
            )
    assert fig + apple + oat == hits
    assert (len(fig), len(apple), pea, seventh) == (100, 100, [], [hits[7]])
    assert fig_again == fig
