# What each preset changes in params.yaml.
default: {}
fast:
  model:
    base: cross-encoder/nli-deberta-v3-small
    revision: fa2804872c3b4bd748f38c0185cc85775361e735
