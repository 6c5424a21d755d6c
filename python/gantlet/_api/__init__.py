"""`Project`, `Execution` and `Run`, which join the engine to reporters and notebooks."""
