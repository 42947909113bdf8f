defaults:
  - _self_
  - parts@_global_: [columns, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

corpus: ???  # a file of up to 20,000 stories, or a folder of text files
output: atlas.html  # the page; .csv, .xlsx or .jsonl gives a row for each story, as - does on standard output
title: null  # the page's heading; null is the corpus's name
groups: null  # how many; null grows with the corpus, from 11 for 300 stories to 48 for 10,000
k: 10  # neighbours in each of a story's lists
shortlist: 20  # how many the ranker scores for each list, of those with the nearest vectors; at least k
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome draws the map and the groups on that alone
