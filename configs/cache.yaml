defaults:
  - _self_
  - parts@_global_: [cache]

clear: false  # delete the vectors and scores; paid votes are kept
