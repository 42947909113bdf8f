defaults:
  - _self_
  - parts@_global_: [columns, llm, compute, cache, plugins]
  - runtime: local
  - features: null
  - experiment: null

a: null  # one story, or with corpus= its id or title
b: null  # the other
a_file: null  # or a text file that holds the one, or - for standard input
b_file: null
corpus: null  # a file or folder of stories, in which to look up a and b
output: null  # a .jsonl, .csv, .xlsx or .html file, or - for a JSON line; null prints for reading
checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
