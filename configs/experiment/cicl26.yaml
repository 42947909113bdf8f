# @package _global_
# Yu and Zhang (2026): the cascade alone, with no ranker.
checkpoint: none
cascade:
  enabled: true
  early_stop: false
