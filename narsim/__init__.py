"""Narrative similarity: which of two stories is closer to a third, how sure, and why."""
