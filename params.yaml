# Every setting that shapes a result. Edit it in a workspace: the next step versions the change.

seed: 0

harvest:
  sources: [litsense, pubtator3]
  queries_per_run: 200 # the least recently asked go first
  rest_days: 30 # a query is not asked again sooner than this

batch:
  size: 100
  strategy: uncertainty # or likely, mix, stratified, random
  grouped: true # favour sentences with several wanted items: a further one is five times quicker
  per_sentence: 8 # the most items that one sentence may put into a batch
  deadline_hours: 168 # then the round carries on with the answers that exist
  cold_start_sample: 2000 # items that the pretrained model scores while no model is trained

labels:
  consensus: majority # or strict, the paper's rule: all answers agree, and nothing is reviewed

splits:
  val_size: 300
  test_size: 300
  batch_share: 0.4 # of each batch goes to validation and test until they are full
  paper_share: 0.15 # of all papers belong to validation, and as many to test

model:
  method: marked # relations: marked, one-pass or plain (any encoder); titles: tagger or crf
  base: cross-encoder/nli-deberta-v3-base # a Hugging Face name, or a folder
  revision: 6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  first_pass: # a one-pass model that dismisses the clear negatives first, or null
    base: cross-encoder/nli-deberta-v3-xsmall
    revision: a150876415327c80daeff35ca6f68f5ed8cf5c24

# Give lists for the first three to try every combination and keep the most precise on validation.
training:
  epochs: 2
  batch_size: 16
  learning_rate: 1.0e-03
  skips_as_negatives: true # so that a wrongly tagged entity scores low
  calibrate: true # on validation

facts:
  min_precision: 0.85 # that predicted facts must be shown to reach on validation
