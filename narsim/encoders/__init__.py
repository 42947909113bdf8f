"""Bi-encoders and cross-encoders: back ends, batching and the cache."""
