defaults:
  - _self_
  - parts@_global_: [columns, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

input: ???  # a file of stories, a folder of text files, a split's name, or - for standard input
output: "-"  # a .jsonl, .csv, .xlsx or .html file, or - for standard output
checkpoint: null  # cards has an LLM write whole cards; others give an ending and motifs; null is default
