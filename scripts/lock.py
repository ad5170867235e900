"""Prints the installed version of everything that Downwind and its tests need, as pip constraints."""

from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

seen: set[tuple[str, str]] = set()
waiting = [("downwind", "test")]
while waiting:
    name, extra = waiting.pop()
    for needed in map(Requirement, distribution(name).requires or []):
        if needed.marker is None or needed.marker.evaluate({"extra": extra}):
            new = {(canonicalize_name(needed.name), extra) for extra in ("", *needed.extras)} - seen
            seen |= new
            waiting += new

print("# Written by `make lock`.")
for name in sorted({name for name, _ in seen}):
    print(f"{name}=={Version(distribution(name).version).public}")
