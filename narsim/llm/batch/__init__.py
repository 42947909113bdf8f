"""Requests and results in the batch files of OpenAI, Azure and vLLM."""
