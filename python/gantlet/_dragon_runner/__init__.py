"""All that only the `dragon-runner` command and its scripts need."""
