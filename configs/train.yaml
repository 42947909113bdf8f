defaults:
  - _self_
  - parts@_global_: [design, columns, cascade, llm, compute, cache, plugins]
  - runtime: local
  - features: default
  - trainer: default
  - logger: csv
  - experiment: null

output: null  # the new checkpoint's folder; null makes one under outputs/
resume: null  # the last.ckpt of an earlier or interrupted run, to go on from
data:
  train: null  # a file, sample, dev or example, or a list of them; null is dev, else the bundled example
  val: null  # a file or split to score afterwards; nothing is fitted on it
  skip_bad: false  # count bad rows and go on without them
