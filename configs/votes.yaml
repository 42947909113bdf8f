defaults:
  - _self_
  - parts@_global_: [cache]

export: null  # a .jsonl file to write the stored votes to
import: null  # such a file to add to the store
