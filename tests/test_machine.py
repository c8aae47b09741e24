"""Sizes that no machine holds, and the limits of this one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from chaosbench import ChaosbenchError
from chaosbench.runtime import machine
from chaosbench.runtime.machine import require_memory

ABSURD = {
    "-m seed=range(1000) system.seed=range(1000) model.hidden=range(1,1001)": "1e+09 jobs",
    "-m seed=shuffle(range(1000000000000))": "1e+12 jobs",
    "-m system.noise=range(0,1,1e-12)": "1e+12 jobs",
    "-m seed=range(0,5,0)": "inf jobs",
    "-m seed=range(5,0)": "0 jobs",
    "-m trainer.epochs=10000000000": "less than or equal to 1000000.",
    "trainer.updates=10000000000": "less than or equal to 100000000.",
    "model=mlp trainer=levenberg_marquardt trainer.epochs=100000000": "less than or equal",
    "model=mlp model.layers=900000000": "less than or equal",
    "system=henon model=mlp_pool model.dimension=2 model.delay=1 trainer.epochs=1000000": "record",
    "system=mg system.dt=1e-9": "2e+09 steps",
    "system=mg system.tau=1e308": "inf steps",
    "system=ks system.max_step=1e-9": "2.5e+08 steps",
    "system=lorenz system.dt=30": "153,000,000 steps",
    "system=lorenz96 system.dt=1e6": "4e+07 steps",
    "system=henon system.transient=10000000000": "less than or equal",
    "system=henon system.test_steps=900000000": "steps of its integrator",
    "system=ks system.test_steps=3000000": "what ulimit leaves",
}
UNDER_A_CAP = """
import json, resource, sys, torch, chaosbench
from chaosbench.sweeps.grid import Sweep
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for line in sys.argv[1:]:
    words = [*line.split(), "evaluator.baselines=[]", "device=cpu"]
    try:
        Sweep(words[1:]) if words[0] == "-m" else chaosbench.run(*words)
        print(json.dumps("it was accepted"))
    except chaosbench.ChaosbenchError as error:
        print(json.dumps(str(error)))
"""


def test_absurd_sizes_are_refused_under_a_cap_on_memory():
    output = subprocess.check_output(
        [sys.executable, "-c", UNDER_A_CAP, *ABSURD],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        timeout=200,
    )
    for expected, line in zip(ABSURD.values(), output.splitlines(), strict=True):
        assert expected in json.loads(line)
        assert len(json.loads(line).splitlines()) == 2


@pytest.mark.parametrize(
    ("entry", "file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_a_control_groups_limit_binds_here_and_not_on_a_clusters_node(entry, file, monkeypatch):
    Path("job/step").mkdir(parents=True)
    Path("job/step/memory.max").write_text("max\n")
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("1000000\n")
    Path("cgroup").write_text(f"3:cpu:/\n{entry}\n")
    monkeypatch.setattr(machine, "_PROCESS", Path())
    monkeypatch.setattr(machine, "_CGROUPS", Path())
    monkeypatch.setattr(machine, "_cgroup_limit", machine._cgroup_limit.__wrapped__)
    require_memory(0.9e6, "it", "")
    with pytest.raises(ChaosbenchError, match=r"limit is 0\.001 GB, that of this job"):
        require_memory(1.1e6, "it", "")
    with machine.planning_for(machine.Node(memory=1e15)):
        require_memory(0.9e15, "it", "")
