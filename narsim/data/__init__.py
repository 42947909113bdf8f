"""Triples and stories, their cleaning, the official splits and the bundled sets."""
