"""A module for each script, with `declare(parser)` and `main(arguments)`. `command.py` lists them."""
