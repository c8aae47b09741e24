"""What a result depends on, beside its config and its data."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from chaosbench import __version__


@cache
def versions() -> dict[str, str]:
    """`source` tells apart two checkouts of one version."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
    libraries = {package: version(package) for package in ("torch", "numpy", "scipy")}
    return {"chaosbench": __version__, "source": source, **libraries}
