checkpoint: null  # a folder, default, duluth, fast or latest; null is default
tiebreak:  # the cross-encoder decides close calls; null keeps the checkpoint's setting
  enabled: null
  epsilon: null
