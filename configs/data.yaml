folder: null  # null is NARSIM_DATA_DIR, else the user's cache
