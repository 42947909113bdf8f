defaults:
  - _self_
  - parts@_global_: [columns, cascade, llm, compute, cache, plugins]
  - runtime: local

input: ???  # the labelled triples to score: a file, or a name such as validation
output: ???  # a folder for results.json, report.html, tables/ and figures/
experiments: [duluth, cicl26, ours]  # or graded; those with a judge need cascade.enabled=true or judge.offline=true
data:
  train: dev  # what the rankers are fitted on: a file or a name, or a list of them
encoder:
  name: null  # a hub name or a folder; null is each experiment's own
design: []  # settings of `narsim train` that change `ours` and `graded`, as in [experiment=fast,ranker.epochs=10]
naive_model: null  # the judge of the position-bias ablation; null is judge.model
