# @package _global_
# `default` as release 1.0 shipped it, for those who stored its vectors.
defaults:
  - override /features: default-1.0

checkpoint: default-1.0
encoder:
  adapter: auto-1.0
  keep_quantities: false
