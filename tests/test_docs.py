"""Runs the commands and the Python that the manual shows, at a small size.

`.ci/run` calls its `make` targets, and tests/slurm/ its example for Slurm.
"""

import re
import shutil

import numpy as np
import pytest
from support import ROOT, examples, run_example

import chaosbench

PAGES = [
    str(page.relative_to(ROOT)) for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)))
def test_the_pages_commands_work(page):
    if folder := re.search(r"run in\s`(examples/\w+)`", (ROOT / page).read_text()):
        shutil.copytree(ROOT / folder[1], ".", dirs_exist_ok=True)
    np.savetxt("my.csv", chaosbench.simulate("henon", steps=500).values, header="x", comments="")
    for language, code in examples(page):
        if not code.startswith("make ") and "submitit" not in code:
            run_example(language, code)


def test_every_link_leads_somewhere():
    for page in (ROOT / name for name in PAGES):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
