defaults:
  - _self_
  - parts@_global_: [design, columns, llm, compute, cache, plugins]
  - features: default
  - trainer: default
  - experiment: null

against: ""  # the baseline, as settings of `narsim train`; empty is the default design
data:
  train: [sample, dev]  # cross-validated, then fitted whole
  val: validation
