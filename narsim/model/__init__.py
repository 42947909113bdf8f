"""Checkpoints, the ranker, the decision and its explanation. Nothing here imports Lightning."""
