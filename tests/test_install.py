import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SMALL_NETWORK, TINY


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job_outside_the_checkout(source, tmp_path):
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", "dist")
        (package,) = Path("dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    site = tmp_path / "site"
    pip("install", package, "--target", site)
    environment = os.environ | {"PYTHONPATH": str(site)}
    where = "from chaosbench.catalogue import config_root; print(config_root())"
    found = subprocess.check_output([sys.executable, "-c", where], env=environment, text=True)
    assert Path(found.strip()) == site / "chaosbench" / "configs"
    job = ["run", "system=ks", "model=hybrid_deep_lstm", *TINY, *SMALL_NETWORK]
    subprocess.run([site / "bin" / "chaosbench", *job], env=environment, check=True)
    assert list(Path("outputs").glob("*/metrics.json"))
