"""From a roster and a folder of submissions to a config that a tournament can run."""
