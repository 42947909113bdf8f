defaults:
  - _self_
  - parts@_global_: [decision, columns, cascade, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

input: ???  # a file of labelled triples, an official split's name, example or diagnostic
output: ???  # a folder for metrics.json, report.html, tables/ and figures/
predictions: null  # a file of answers, or [one,two]; a checkpoint then runs only if it is named
baselines: [chance, jaccard, minilm, mpnet]  # [] for none
