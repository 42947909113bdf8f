"""Collections of stories: their index, and search."""
