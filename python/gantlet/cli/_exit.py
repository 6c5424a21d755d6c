class Exit:
    """The statuses that the commands exit with."""

    OK = 0
    NOT_PASSED = 1
    USAGE = 2
    NOTHING_SELECTED = 5
    INTERRUPTED = 130
    CLOSED_PIPE = 141
