"""The LLM judge: prompts, back ends, stored votes and the cascade rule."""
