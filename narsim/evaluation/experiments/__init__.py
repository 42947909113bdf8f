"""The experiments of the two papers, and narsim's own."""
