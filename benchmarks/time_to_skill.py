"""How soon the default LSTM recipe reaches the valid time that the paper's recipe ends with."""

from pathlib import Path

from jobs import experiment, median, timed

from chaosbench.report.table import Table, number

EPOCHS = (2, 5, 15, 40, 100, 250)
TIMED = 3  # of the paper's 150 epochs
PUBLISHED = Path(__file__).parents[1] / "docs" / "paper1.md"  # the table of `make reproduce-paper1`


def published(system: str, model: str) -> float:
    start = f"| `{system}` | `{model}` |"
    (row,) = (line for line in PUBLISHED.read_text("utf-8").splitlines() if line.startswith(start))
    return float(row.split("|")[4])


if __name__ == "__main__":
    rows = []
    for system, horizon in (("ks", 300), ("mg", 1200)):
        for model in ("deep_lstm", "hybrid_deep_lstm"):
            task, goal = [f"system={system}", f"model={model}"], published(system, model)
            paper = experiment(
                *task, "experiment=paper1", f"trainer.epochs={TIMED}", "evaluator.horizon=1"
            )
            whole = 150 / TIMED * min(timed(paper.model, paper.task)[0] for _ in range(2))
            for epochs in EPOCHS:
                job = experiment(*task, f"trainer.epochs={epochs}", f"evaluator.horizon={horizon}")
                seconds, _, skill = timed(job.model, job.task)
                if median(skill)[0] >= goal:
                    break
            reached = [
                str(epochs),
                number(*median(skill)),
                number(seconds),
                number(whole / seconds),
            ]
            rows.append([f"`{system}`", f"`{model}`", number(whole), *reached])
    columns = [
        "system",
        "model",
        "150 epochs as published (s)",
        "our epochs",
        "valid time",
        "seconds",
    ]
    print(Table("", [*columns, "times sooner"], rows, labels=2).markdown())
