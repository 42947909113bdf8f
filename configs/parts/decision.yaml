checkpoint: null  # a folder, a shipped name, latest, or [one,two] for their mean; null is default
aspect: null  # theme, course or outcome compares on that alone
tiebreak:  # the cross-encoder decides close calls; null keeps the checkpoint's setting
  enabled: null
  epsilon: null
