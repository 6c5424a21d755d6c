"""What the commands share: the parser, the common options and the exit statuses."""
