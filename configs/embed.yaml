defaults:
  - _self_
  - parts@_global_: [columns, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

input: ???  # a file of stories, a folder of text files, a split's name, or - for standard input
output: ???  # a .npy file, or a submission .zip, which keeps its track_a.jsonl
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
