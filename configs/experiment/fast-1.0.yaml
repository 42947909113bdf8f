# @package _global_
# `fast` as release 1.0 shipped it, for those who stored its vectors.
defaults:
  - override /features: fast-1.0

checkpoint: fast-1.0
encoder:
  adapter: auto-1.0
  keep_quantities: false
