# What each task's presets change in params.yaml. Every preset starts from its task's default.
relations:
  default: {}
  fast:
    model:
      method: one-pass
      base: cross-encoder/nli-deberta-v3-xsmall
      revision: a150876415327c80daeff35ca6f68f5ed8cf5c24
      first_pass: null
    training:
      learning_rate: 2.0e-03
  paper:
    batch:
      grouped: false
      per_sentence: 100
    labels:
      consensus: strict
    model:
      method: plain
      base: dmis-lab/biobert-v1.1
      revision: null
      first_pass: null
    training:
      epochs: [3, 4]
      batch_size: [16, 32]
      learning_rate: [2.0e-05, 5.0e-05]
      skips_as_negatives: false
      calibrate: false
titles:
  default:
    batch:
      grouped: false
    model:
      method: tagger
      first_pass: null
      chinese_base: google-bert/bert-base-chinese
    training:
      epochs: 3
      learning_rate: 1.0e-04
  fast:
    model:
      base: cross-encoder/nli-deberta-v3-small
      revision: fa2804872c3b4bd748f38c0185cc85775361e735
  paper:
    batch:
      band: 0.3
    model:
      method: crf
      window: 2
