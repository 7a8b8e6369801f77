"""The four verdicts, and the reasons that an account can have for its own."""

from enum import IntEnum

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.ranking.standing import Standing
from trustwalk.ranking.ties import Ties

VERDICTS = ("trusted", "genuine", "suspect", "unknown")
TRUSTED, GENUINE, SUSPECT, UNKNOWN = range(4)


class Reason(IntEnum):
    LISTED_TRUSTED = 0
    WELL_LINKED = 1
    OVER_CUT = 2
    LISTED_FAKE = 3
    CROWD = 4
    UNDER_CUT = 5  #: The caller's own cut.
    LOW_SCORE = 6  #: Under a baseline's cut, which is no evidence against an account.
    FEW_WAYS_IN = 7
    BEHIND_CROWD = 8
    UNREACHED = 9


REASONS = tuple(reason.name.lower() for reason in Reason)

_VERDICT_FOR = {
    Reason.LISTED_TRUSTED: TRUSTED,
    Reason.WELL_LINKED: GENUINE,
    Reason.OVER_CUT: GENUINE,
    Reason.LISTED_FAKE: SUSPECT,
    Reason.CROWD: SUSPECT,
    Reason.UNDER_CUT: SUSPECT,
    Reason.LOW_SCORE: UNKNOWN,
    Reason.FEW_WAYS_IN: UNKNOWN,
    Reason.BEHIND_CROWD: UNKNOWN,
    Reason.UNREACHED: UNKNOWN,
}


def verdicts_for(reasons: Array) -> Array:
    return np.array([_VERDICT_FOR[reason] for reason in Reason], np.uint8)[reasons]


def reasons_by_evidence(ties: Ties, standing: Standing) -> Array:
    cases = {
        Reason.WELL_LINKED: standing.genuine,
        Reason.CROWD: standing.crowds.group >= 0,
        Reason.BEHIND_CROWD: standing.behind_crowds,
    }
    return _with_the_lists(ties, np.select(list(cases.values()), list(cases), Reason.FEW_WAYS_IN))


def reasons_by_cut(ties: Ties, score: Array, cut: float, under: Reason) -> Array:
    return _with_the_lists(ties, np.where(score >= cut, Reason.OVER_CUT, under))


def _with_the_lists(ties: Ties, reasons: Array) -> Array:
    """Put first what the caller listed, and whom trust does not reach at all."""
    reasons = np.where(ties.reached, reasons, Reason.UNREACHED).astype(np.uint8)
    reasons[ties.trusted] = Reason.LISTED_TRUSTED
    reasons[ties.fake] = Reason.LISTED_FAKE
    return reasons
