# @package _global_
# One encoder pass a story.
defaults:
  - override /features: fast

checkpoint: fast
