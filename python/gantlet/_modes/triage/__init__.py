"""`gantlet triage` and `gantlet shrink`."""
