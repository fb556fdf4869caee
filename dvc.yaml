# The derived data. `dvc repro` rebuilds it from the captured data and calls no service.
stages:
  items:
    desc: Pair the hits, and keep every item that was ever in a batch.
    cmd: foodkb stage items
    deps:
      - data/hits
      - data/foods.parquet
      - data/parts.parquet
      - data/batches
    outs:
      - data/items:
          persist: true # parts are immutable, so only new hits are paired
    metrics:
      - metrics/items.json:
          cache: false

  labels:
    desc: Find each item's consensus, and keep what is held out away from training.
    cmd: foodkb stage labels
    deps:
      - data/batches
      - data/answers
    params:
      - labels
    outs:
      - data/labels.parquet
      - data/splits/train.parquet
      - data/splits/val.parquet
      - data/splits/test.parquet
    metrics:
      - metrics/labels.json:
          cache: false

  train:
    desc: Train a candidate. `foodkb train` decides whether it is promoted.
    cmd: foodkb stage train
    deps:
      - data/splits/train.parquet
      - data/splits/val.parquet
    params:
      - seed
      - model
      - training
    outs:
      - models/candidate

  evaluate:
    desc: Measure the promoted model on the held-out splits.
    cmd: foodkb stage evaluate
    deps:
      - models/promoted
      - data/promotions
      - data/scores
      - data/splits/val.parquet
      - data/splits/test.parquet
    params:
      - seed
    metrics:
      - metrics/model.json:
          cache: false
    outs:
      - plots/precision_recall.json:
          cache: false
      - plots/learning.json:
          cache: false
      - plots/calibration.json:
          cache: false

  facts:
    desc: Assert the relations that labels or the promoted model support.
    cmd: foodkb stage facts
    deps:
      - data/items
      - data/foods.parquet
      - data/batches
      - data/labels.parquet
      - data/splits/val.parquet
      - data/scores
      - data/promotions
      - models/promoted
    params:
      - facts
    outs:
      - data/facts.parquet
      - data/evidence
    metrics:
      - metrics/facts.json:
          cache: false

plots:
  - plots/precision_recall.json:
      title: The promoted model on validation
      x: recall
      y: precision
  - plots/learning.json:
      title: Each candidate on validation (AUCPR, or span F1 for titles)
      x: labels
      y: metric
  - plots/calibration.json:
      title: The share of positives at each score, on validation
      x: score
      y: positive
