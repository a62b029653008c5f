"""Faults. Blocked, denied and conflicting runs are outcomes: they are returned, never raised."""


class IrisError(Exception):
    """A fault whose message gives the cause and the remedy."""


class UsageError(IrisError):
    """Wrong usage, configuration or input: the caller can mend it."""


class NotPermitted(UsageError):
    """This caller may not do that. Another may."""


class ModelUnavailable(IrisError):
    """A model could not be downloaded or loaded."""


class LedgerError(IrisError):
    """The ledger could not be opened, read or written."""


class Cancelled(IrisError):
    """The caller cancelled the run."""


class LedgerUnavailable(LedgerError):
    """The ledger's database cannot be reached or written just now."""
