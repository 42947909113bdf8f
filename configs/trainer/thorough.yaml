# @package _global_
ranker:
  epochs: 60
trainer:
  folds: 10
  repeats: 5
