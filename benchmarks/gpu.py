"""Training time of the torch models on two CPU threads and on a GPU, and the skill of each."""

from jobs import experiment, median, timed

from chaosbench.report.table import Table, number

PAPER = "experiment=paper1 model=hybrid_deep_lstm trainer.epochs=2 evaluator.horizon=200"
POOL = "model=mlp_pool model.dimension=2 model.delay=1"
JOBS = {
    "2 epochs of the paper's `hybrid_deep_lstm`, `ks`": f"system=ks {PAPER}",
    "2 epochs of the paper's `hybrid_deep_lstm`, `mg`": f"system=mg {PAPER}",
    "default `hybrid_deep_lstm`, `mg`": "system=mg model=hybrid_deep_lstm",
    "`mlp_pool`, `henon`, embedding given": f"system=henon {POOL}",
}

if __name__ == "__main__":
    rows = []
    for name, overrides in JOBS.items():
        rows.append([name])
        for device in ("cpu", "cuda"):
            settings = [*overrides.split(), f"device={device}", "threads=2"]
            warm_up = experiment(*settings, "trainer.epochs=1")
            warm_up.model.fit(warm_up.task.train)
            job = experiment(*settings)
            seconds, _, skill = timed(job.model, job.task)
            rows[-1] += [number(seconds), number(*median(skill))]
    columns = ["fit", "CPU (s)", "valid time", "GPU (s)", "valid time"]
    print(Table("", columns, rows).markdown())
