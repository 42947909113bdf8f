# @package _global_
# Bevers, Carlson and Pedersen (2026). docs/method.md lists the choices that the paper leaves open.
defaults:
  - override /features: duluth

checkpoint: duluth
encoder:
  adapter: null
ranker:
  epochs: 10
  learning_rate: 0.01
  shrinkage: 0.0
  l2: 0.0
  nonnegative: false
  prune: 0.0
  scaling: shared
tiebreak:
  enabled: true
  epsilon: 0.01
