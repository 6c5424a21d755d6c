"""The built-in reporters. Their names are public; these modules are not."""
