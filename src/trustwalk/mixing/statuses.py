"""Why an account has no walk length."""

STATUSES = ("ok", "isolated", "periodic", "capped", "suspect", "cut_off")
OK, ISOLATED, PERIODIC, CAPPED, SUSPECT, CUT_OFF = range(6)

LEFT_OUT = (SUSPECT, CUT_OFF)  #: The statuses of accounts outside the trusted region.

_PHRASES = {
    SUSPECT: "suspect, and left out of the trusted region",
    CUT_OFF: "cut off from the trusted region (no friendship path that avoids suspects leads to a genuine account)",
}


def in_words(status: int) -> str:
    """Return what follows "this account is" in a message."""
    return _PHRASES.get(status, STATUSES[status])
