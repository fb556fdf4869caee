CREATE SCHEMA IF NOT EXISTS foodkb;

CREATE TABLE foodkb.publication (
    workspace_id text NOT NULL,
    commit text NOT NULL,
    round integer NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE foodkb.facts (
    fact_id text COLLATE "C" PRIMARY KEY,
    food_id text COLLATE "C" NOT NULL,
    food text NOT NULL,
    part text,
    chemical_id text COLLATE "C" NOT NULL,
    chemical text NOT NULL,
    tier text NOT NULL,
    confidence double precision NOT NULL,
    papers integer NOT NULL,
    food_names text[] NOT NULL,
    chemical_names text[] NOT NULL
);
CREATE INDEX ON foodkb.facts (food_id);
CREATE INDEX ON foodkb.facts (chemical_id);

CREATE TABLE foodkb.evidence (
    fact_id text COLLATE "C" NOT NULL,
    item_id text COLLATE "C" NOT NULL,
    paper_id text NOT NULL,
    pmid bigint,
    section text,
    sentence text NOT NULL,
    food_spans json NOT NULL,
    part_spans json NOT NULL,
    chemical_spans json NOT NULL,
    tier text NOT NULL,
    label text,
    score real,
    model_id text,
    model_round integer
);
CREATE INDEX ON foodkb.evidence (fact_id);
