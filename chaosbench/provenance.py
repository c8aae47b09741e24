"""What a result depends on, beside its config and its data."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from chaosbench import __version__


@cache
def versions() -> dict[str, str]:
    """`source` tells apart two checkouts of one version."""
    source = _digest(sorted(Path(__file__).parent.rglob("*.py")))
    libraries = {package: version(package) for package in ("torch", "numpy", "scipy")}
    return {"chaosbench": __version__, "source": source, **libraries}


def user_code_digest(names: Iterable[str]) -> str:
    """Of the files of the imported modules in which these classes and functions stand."""
    modules = (sys.modules.get(name.replace(":", ".").rpartition(".")[0]) for name in names)
    paths = (Path(getattr(module, "__file__", None) or "") for module in modules)
    return _digest(path for path in paths if path.is_file())


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
