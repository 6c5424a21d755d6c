"""Errors, files, tables and text. Nothing here knows about runs."""
