"""Runs the commands and the Python that the manual shows, at a small size."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PAGES = {
    "configs.md": None,
    "sweeps.md": None,
    "your-own-data.md": "own_data",
    "your-own-equations.md": "own_equations",
    "your-own-model.md": "own_model",
}


@pytest.mark.parametrize("page", PAGES)
def test_the_pages_commands_work(page):
    if PAGES[page]:
        shutil.copytree(ROOT / "examples" / PAGES[page], ".", dirs_exist_ok=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    for language, code in blocks:
        code = code.replace("model=auto", "model=auto model.budget=3")
        code = code.replace("chaosbench run ", "chaosbench run evaluator.starts=10 ")
        shell = ["bash", "-e"] if language == "sh" else [sys.executable]
        subprocess.run([*shell, "-c", code], env=os.environ | {"PATH": path}, check=True)


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
