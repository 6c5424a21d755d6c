"""Planning and running jobs through the core. Nothing here shows a result."""
