"""Contrastive fine-tuning of an encoder, as a low-rank adapter on its top layers."""
