"""A module or a folder for each mode. A command has `declare(parser)` and `main(arguments)`."""
