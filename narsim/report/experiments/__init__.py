"""The exhibits of the two papers' experiments, and of narsim's own."""
