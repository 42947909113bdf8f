"""Systems, comparisons and the papers' experiments. Their results are plain data, which `report` shows."""
