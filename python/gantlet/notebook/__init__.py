"""Runs as pandas tables and as charts. These modules need `gantlet[notebook]`."""
