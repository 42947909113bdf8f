cache:
  dir: null  # where vectors, scores and votes are kept; null is the user's cache
