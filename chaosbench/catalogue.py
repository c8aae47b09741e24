"""Where the bundled configs are, and what they offer. Imports nothing slow."""

from pathlib import Path

GROUPS = ("system", "model", "trainer", "evaluator", "experiment")


def config_root() -> Path:
    """Inside the package once it is installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    inside = package / "configs"
    return inside if inside.is_dir() else package.parent / "configs"


def options(group: str) -> dict[str, str]:
    """Each option of a group, with the comment that opens its file."""
    found = {}
    for path in sorted((config_root() / group).glob("*.yaml")):
        lines = [line for line in path.read_text("utf-8").splitlines() if "@package" not in line]
        described = lines and lines[0].startswith("#")
        found[path.stem] = lines[0].lstrip("# ") if described else ""
    return found
