# @package _global_
# A small encoder that learned from the default.
defaults:
  - override /features: fast

checkpoint: fast
encoder:
  name: null  # that of the adapter file, if one is named, else all-MiniLM-L6-v2
