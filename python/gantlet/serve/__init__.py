"""Running posted tests over HTTP. Its routes are public, and none of its Python names."""
