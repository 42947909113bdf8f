"""Talking to a language model: back ends, batch files, retries, the budget and the store of paid answers."""
