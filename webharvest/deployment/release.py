"""Makes an egg Scrapyd's newest version, or leaves the server as it was."""

import re
import time
from collections.abc import Collection

from webharvest.deployment.scrapyd import Scrapyd
from webharvest.errors import ArgumentError, HarvestError


def release(scrapyd: Scrapyd, egg: bytes, spiders: Collection[str], version: str | None) -> tuple[str, list[str]]:
    """Returns the version and the spiders that it lists, which include `spiders`."""
    versions = scrapyd.get("listversions")["versions"]
    # The time, as scrapyd-deploy has it, but after every other version even if a clock is wrong.
    version = version or str(max([int(time.time()), *(int(other) + 1 for other in versions if other.isdecimal())]))
    if not re.fullmatch(r"[A-Za-z0-9_-]+", version):
        raise ArgumentError(f'version "{version}": Scrapyd keeps only letters, digits, "_" and "-"')
    if version in versions:
        raise ArgumentError(f'version "{version}" is deployed already; choose another, so that it stays to go back to')
    try:
        scrapyd.post("addversion", {"version": version, "egg": egg})
        listed: list[str] = scrapyd.get("listspiders", _version=version)["spiders"]
        if missing := sorted({*spiders} - {*listed}):
            raise HarvestError(f"{scrapyd.url} does not list {', '.join(missing)}")
        if (newest := scrapyd.get("listversions")["versions"][-1]) != version:
            raise HarvestError(f'Scrapyd would go on running "{newest}", which sorts later; give a later --version')
    except HarvestError as error:
        raise HarvestError(f"{error}; {_withdraw(scrapyd, version)}") from None
    return version, listed


def _withdraw(scrapyd: Scrapyd, version: str) -> str:
    """Deletes a failed version, from which Scrapyd would run every job. Returns the outcome in words."""
    try:
        if version not in scrapyd.get("listversions")["versions"]:
            return "nothing was deployed"
        scrapyd.post("delversion", {"version": version})
    except HarvestError:
        return f"version {version} could not be withdrawn: remove it with delversion.json"
    return f"version {version} was withdrawn"
