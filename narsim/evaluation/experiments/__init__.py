"""The experiments of the two papers, and narsim's own. Each gives a list of exhibits."""
