"""The inside of the pytest plugin. `options` and `search` must not import the extension."""
