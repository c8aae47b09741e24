"""The baselines of a run: scored on its task, and set against its model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from chaosbench.dynamics.forecaster import Forecaster, recorded_fit
from chaosbench.errors import ChaosbenchError, NoEquationsError
from chaosbench.evaluation.skill import Skill, forecast_starts, score
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.evaluation.verdict import Verdict, judge
from chaosbench.runtime.progress import reporting, track
from chaosbench.runtime.threads import side_by_side
from chaosbench.typedefs import Config

_LARGE_BATCH = 3000  # values in a step of all the starts


@dataclass(frozen=True)
class Rivals:
    """The `scores` of the baselines that ran, and why the others were `not_compared`."""

    scores: dict[str, Skill]
    not_compared: dict[str, str]

    @classmethod
    def run(
        cls,
        config: Config,
        task: HeldOutTask,
        build: Callable[[Config], Forecaster],
        users_code: bool,
    ) -> Self:
        def outcome(name: str) -> Skill | str:
            try:
                with reporting(None):
                    model = build(config | config["others"][name])
                    recorded_fit(model, task.train)
                    return score(forecast_starts(model, task), task)
            except NoEquationsError as error:
                hidden = "all measured" in str(error)
                return "some states are hidden" if hidden else "there are no equations"
            except ChaosbenchError as error:
                return str(error).splitlines()[0].rstrip(".")

        names = [name for name in config["evaluator"]["baselines"] if not _is(config, name)]
        jobs = [partial(outcome, name) for name in names]
        # Threads gain only on large arrays, and neither torch's settings nor users' code are safe.
        trainers = {config["others"][name]["trainer"]["name"] for name in names}
        safe = not users_code and trainers <= {"none", "ridge"}
        if safe and len(task.starts) * task.clean.dim >= _LARGE_BATCH:
            found = side_by_side(jobs[::-1], "baselines")[::-1]  # the slowest are listed last
        else:
            found = [job() for job in track(jobs, "baselines")]
        outcomes = dict(zip(names, found, strict=True))
        return cls(
            {name: skill for name, skill in outcomes.items() if isinstance(skill, Skill)},
            {name: reason for name, reason in outcomes.items() if isinstance(reason, str)},
        )

    def verdict(
        self, own: Skill, config: Config, task: HeldOutTask, facts: Config
    ) -> Verdict | None:
        """The `facts` of the fit say what `auto` chose. With no baseline there is no verdict."""
        names = config["evaluator"]["baselines"]
        itself = next((name for name in names if _is(config, name)), None)
        winner = None if "blend" in facts else facts.get("winner")
        if winner and winner in (*names, *config["model"]["baselines"]):
            itself = winner
        return judge(own, self.scores, task, itself) if self.scores else None


def _is(config: Config, name: str) -> bool:
    """Whether the run's own model is the baseline of that name."""
    return all(config["others"][name][part] == config[part] for part in ("model", "trainer"))
