"""The card of a story, its prompt, its files, and where a run gets them."""
