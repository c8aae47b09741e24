"""Where the bundled configs are, and what they offer. Imports nothing slow."""

import os
from pathlib import Path

from chaosbench.errors import ChaosbenchError

GROUPS = ("system", "model", "trainer", "evaluator", "experiment")


def config_root() -> Path:
    """Inside the package once it is installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    inside = package / "configs"
    return inside if inside.is_dir() else package.parent / "configs"


def own_folder(config_dir: str | os.PathLike[str]) -> Path:
    """A user's folder of configs, unless Hydra would silently ignore one of them."""
    folder = Path(config_dir).expanduser().resolve()
    if not folder.is_dir():
        raise ChaosbenchError(f"there is no folder {folder}.\nCheck --config-dir.")
    for group in GROUPS:
        for name in options(group, folder).keys() & options(group).keys():
            raise ChaosbenchError(
                f"{folder / group / name}.yaml has the name of a built-in {group}.\n"
                f"Rename it. It can start from the built-in one with `defaults: [{name}, _self_]`."
            )
    return folder


def options(group: str, root: Path | None = None) -> dict[str, str]:
    """Each option of a group, with the comment that opens its file."""
    found = {}
    for path in sorted(((root or config_root()) / group).glob("*.yaml")):
        text = path.read_text("utf-8", errors="replace")
        lines = [line for line in text.splitlines() if "@package" not in line]
        described = lines and lines[0].startswith("#")
        found[path.stem] = lines[0].lstrip("# ") if described else ""
    return found
