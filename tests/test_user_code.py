import sys
from pathlib import Path

from chaosbench.components import importable
from chaosbench.runtime.user_code import user_code_digest

FILES = {
    "own_model.py": "import yaml\ndef fit():\n    from own_parts import near\n",
    "own_parts/__init__.py": "raise SystemExit\n",
    "own_parts/near.py": "from .far import number\n",
    "own_parts/far.py": "import own_model\nnumber = 1\n",
    "own_parts/unused.py": "",
}


def test_every_file_that_a_class_imports_counts_and_none_is_run():
    def digest():
        with importable([str(Path.cwd())]):
            return user_code_digest(["own_model.Model"])

    Path("own_parts").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    for name, text in FILES.items():
        before = digest()
        Path(name).write_text(text + "# changed\n")
        assert (digest() != before) == ("unused" not in name), name
    assert "own_model" not in sys.modules
