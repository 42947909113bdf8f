# @package _global_
# An LLM grades both candidates, and the grades are fused with the rest.
checkpoint: graded
cascade:
  enabled: true
judge:
  mode: graded
