defaults:
  - _self_
  - parts@_global_: [cache]

clear: false  # delete the vectors, scores and search indexes; paid votes are kept
