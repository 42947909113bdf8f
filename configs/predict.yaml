defaults:
  - _self_
  - parts@_global_: [decision, columns, cascade, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

input: ???  # a file of triples, an official split's name, or - for standard input
output: "-"  # a .jsonl, .csv, .xlsx or .html file, a submission .zip, or - for standard output
details: null  # a .jsonl, .csv, .xlsx or .html file of probabilities and contributions
report: null  # an .html file in which to browse the verdicts
track_b: null  # a .npy file from `narsim embed`, to put in the zip
