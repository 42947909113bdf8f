"""Sentences, name masking, word lists and the four narrative components."""
