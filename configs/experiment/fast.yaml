# @package _global_
# The story vector and the word alignment alone, which makes small vectors.
defaults:
  - override /features: fast

checkpoint: fast
