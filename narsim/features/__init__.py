"""Features: each scores an (anchor, candidate) pair, and the ranker sees f(anchor, A) − f(anchor, B)."""
