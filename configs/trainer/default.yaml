# @package _global_
ranker:
  epochs: 25  # passes over the training triples
trainer:
  folds: 5  # of the cross-validation
  repeats: 1
