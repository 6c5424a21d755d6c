"""The built-in reporters. Other packages import only the modules whose names have no `_` first."""
