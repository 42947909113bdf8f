defaults:
  - _self_
  - parts@_global_: [columns, cascade, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

corpus: ???  # a file of stories, or a folder of text files
query: null  # the story to look for
query_file: null  # or a text file that holds it, or - for standard input
k: 10  # how many stories to return
shortlist: 50  # how many the ranker scores, of those with the nearest vectors; at least k
rerank: null  # how many of the best the judge reorders; null is k with cascade.enabled, else none
output: null  # a .jsonl file, or - for JSON lines on standard output; null prints for reading
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
