defaults:
  - _self_
  - parts@_global_: [columns, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

corpus: ???  # a file of stories, or a folder of text files
other: null  # a second corpus; each pair then has one story from each
other_columns:  # its column names, where they are not those of columns.*
  text: null
  id: null
k: 50  # how many pairs to return
shortlist: null  # how many the ranker scores, of those with the nearest vectors; null is 10 k, and at least 500
motif: null  # only stories with this motif, or with all of [one,two]
ending: null  # only stories with this ending, or with any of [one,two]
copies: true  # false leaves out pairs of the very same text
output: null  # a .jsonl, .csv, .xlsx or .html file, or - for JSON lines; null prints for reading
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
