# What each preset changes in params.yaml.
default: {}
fast:
  model:
    base: cross-encoder/nli-deberta-v3-small
    revision: fa2804872c3b4bd748f38c0185cc85775361e735
paper:
  batch:
    per_sentence: 100
  model:
    method: plain
    base: dmis-lab/biobert-v1.1
    revision: null
  training:
    epochs: [3, 4]
    batch_size: [16, 32]
    learning_rate: [2.0e-05, 5.0e-05]
    skips_as_negatives: false
    calibrate: false
