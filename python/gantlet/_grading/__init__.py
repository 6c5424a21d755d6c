"""Tournaments, and the files and words that their marks go into. The core does the scoring."""
