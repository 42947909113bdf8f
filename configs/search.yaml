defaults:
  - _self_
  - parts@_global_: [columns, cascade, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

corpus: ???  # a file of stories, or a folder of text files
query: null  # the story to look for
query_file: null  # or a text file that holds it, or - for standard input
like: null  # or the id or title of one of the corpus's stories, which is then left out
queries: null  # or a file or folder of stories, to look for each in turn
query_columns:  # its column names, where they are not those of columns.*
  text: null
  id: null
motif: null  # only stories with this motif, or with all of [one,two]
ending: null  # only stories with this ending, or with any of [one,two]
k: 10  # how many stories to return for each query
shortlist: 50  # how many the ranker scores, of those with the nearest vectors; at least k
rerank: null  # how many of the best the judge reorders; null is k with cascade.enabled, else none
output: null  # a .jsonl, .csv, .xlsx or .html file, or - for JSON lines; null prints for reading
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
