"""Rows in and results out, in any format. Nothing here knows what a story means."""
