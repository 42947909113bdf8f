# @package _global_
ranker:
  epochs: 5
trainer:
  folds: 3
  repeats: 1
