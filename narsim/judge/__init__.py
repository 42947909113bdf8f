"""The LLM judge: prompts, votes, grades and the cascade rule."""
