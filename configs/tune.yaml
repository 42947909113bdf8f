defaults:
  - _self_
  - parts@_global_: [columns, compute, cache]
  - logger: csv

output: outputs/adapter.safetensors
resume: null  # the .unfinished.ckpt that an interrupted run left beside its output
seed: 0
data:
  train: groups  # the bundled model-written groups, or stories with cards, groups or labelled triples, or a list
  skip_bad: false
encoder:
  name: sentence-transformers/all-mpnet-base-v2
  revision: null
  prefix: null
  adapter: null  # a file to go on from, or auto for the shipped one; it needs its tuning.layers and tuning.rank
teacher: null  # a checkpoint whose story vectors the encoder also learns, as a small one does from default
tuning:
  layers: 2  # from the top; the others run once and are cached; 0 tunes only the heads
  rank: 16
  epochs: 1
  learning_rate: 0.001
  batch_size: 24  # stories
  pair_weight: 0.25  # of the loss that draws the stories of an arc together
  abstract_weight: 1.0  # of the loss that draws a story to its whole card
  head_weight: 1.0  # of each head's loss; 0 makes no heads
