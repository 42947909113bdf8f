defaults:
  - _self_
  - parts@_global_: [columns, compute, cache]
  - logger: csv

output: outputs/adapter.safetensors
seed: 0
data:
  train: groups  # the bundled model-written groups, or your own groups or labelled triples, or a list of these
  skip_bad: false
encoder:
  name: sentence-transformers/all-mpnet-base-v2
  revision: null
  prefix: null
tuning:
  layers: 2  # from the top; the others run once and are cached
  rank: 16
  epochs: 1
  learning_rate: 0.001
  batch_size: 24  # stories
  pair_weight: 0.25  # of the loss that draws the stories of an arc together
  abstract_weight: 1.0  # of the loss that draws a story to its abstract
