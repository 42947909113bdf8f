"""Collections of stories: their index, search, and the most alike pairs."""
