seed: 0  # of the order of batches
encoder:
  name: sentence-transformers/all-mpnet-base-v2  # a hub name or a folder; [one,two] fuses several
  revision: null
  prefix: null  # null is the model's own
  adapter: auto  # a file from `narsim tune`, or null; auto is the shipped one, if it fits the encoder; auto-1.0 is release 1.0's
  keep_quantities: true  # false masks the number in "1500 dollars" as a year, as release 1.0 did
cross_encoder:
  name: cross-encoder/ms-marco-MiniLM-L6-v2
  revision: null
ranker:
  learning_rate: 0.05
  batch_size: 32
  shrinkage: 100.0  # pull towards the proportions of the features' priors
  l2: 4.0  # pull towards the starting weights
  nonnegative: true
  prune: 0.1  # a weight below this share of the largest becomes zero, and its feature is skipped
  scaling: each  # standardise each feature; shared keeps a weighted sum of raw cosines
trainer:  # any other key goes to Lightning's Trainer, as in trainer.gradient_clip_val=1
  fold_seed: 0  # of the split into folds
  early_stopping: false  # stop once the cross-validated log loss no longer falls
  patience: 3  # epochs
tiebreak:
  enabled: false
  epsilon: 0.01
