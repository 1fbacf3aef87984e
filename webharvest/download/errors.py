"""Why a download was not made. Each message is a reason in errors.tsv."""

from scrapy.exceptions import CannotResolveHostError, DownloadConnectionRefusedError, IgnoreRequest


class RefusedError(IgnoreRequest):
    """The address guard or a limit forbids the request. It is not retried."""


class HostGoneError(IgnoreRequest):
    """The host has been given up for now."""


class RobotsUnavailableError(DownloadConnectionRefusedError):
    """RFC 9309: while robots.txt answers with a server error, the whole host is disallowed."""


class DiskError(IgnoreRequest):
    """The fault is on this machine, so the run stops and the download stays queued."""


class LoginError(IgnoreRequest):
    """Every page would be a login form, so the run stops."""


class SessionEndedError(IgnoreRequest):
    """The site answers with its login form, and logging in again has not helped."""


def is_unreachable(error: BaseException | None) -> bool:
    return isinstance(error, HostGoneError | CannotResolveHostError | DownloadConnectionRefusedError)
