checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
tiebreak:  # the cross-encoder decides close calls; null keeps the checkpoint's setting
  enabled: null
  epsilon: null
