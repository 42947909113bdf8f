# @package _global_
# An LLM writes a card for each story, once, and the cards are fused with the rest.
defaults:
  - override /features: cards

checkpoint: cards
