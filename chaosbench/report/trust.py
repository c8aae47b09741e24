"""In sentences: whether a model beat the baselines, and how far its forecasts can be trusted."""

from itertools import compress

import numpy as np

from chaosbench.evaluation.climate import Climate
from chaosbench.evaluation.summary import EnsembleScores
from chaosbench.evaluation.task import FEWEST_SCORED
from chaosbench.evaluation.verdict import FEWEST_BLOCKS, Verdict
from chaosbench.report.table import amount, listed, number
from chaosbench.runs.metrics import Metrics
from chaosbench.runs.outlook import Outlook
from chaosbench.runs.run import Run

_MOST_NAMED = 6  # variables


def of_run(run: Run) -> list[str]:
    metrics, lines = run.results, []
    own, starts = metrics.valid_time, metrics.protocol.starts
    if (held := metrics.data.rows - metrics.protocol.train_steps) < FEWEST_SCORED:
        lines.append(f"There is too little to score: {held} held-out sample{'s' * (held > 1)}.")
    if run.facts.refitted:
        lines.append(
            f"After scoring, the model was fitted to all {metrics.data.rows} samples. The scores "
            "are those of the fit to the training part."
        )
    if metrics.verdict:
        lines.append(_verdict(metrics.verdict))
    for reason in dict.fromkeys(metrics.not_compared.values()):
        names = [name for name, why in metrics.not_compared.items() if why == reason]
        lines.append(f"Not compared with {listed(names)}: {reason}.")
    if len(metrics.data.targets) > 1:
        lines.append(_skill_of_each(metrics))
    if own.censored:
        advice = " Raise evaluator.horizon." if own.median_censored else ""
        lines.append(f"{own.censored} of {starts} forecasts stayed valid to the end.{advice}")
    if metrics.diverged:
        lines.append(f"{metrics.diverged} of {starts} forecasts diverged, and count as lost.")
    if metrics.replaced:
        lines.append(
            f"{metrics.replaced} of {starts} starts had a level or a slope that the training "
            "part never had, where the model fails. A simple forecast took its place."
        )
    if metrics.ensemble:
        lines.append(_coverage(metrics.ensemble))
    elif "calibration" in metrics.seconds:
        lines.append(
            "No ensemble was calibrated or scored, since three quarters of the training part are "
            "too little for this model. Its band has one width from every start."
        )
    if metrics.climate:
        lines.append(_free_runs(metrics.climate, metrics))
    if not metrics.reloads:
        lines.append(
            "The model keeps more than arrays, so it cannot be loaded later. Give its class "
            "`state` and `restore` (docs/your-own-model.md)."
        )
    return lines


def of_outlook(outlook: Outlook) -> list[str]:
    history, lines = outlook.history, list(outlook.doubts)
    ends = list(zip(outlook.skilful_steps.tolist(), outlook.outlasts_test.tolist(), strict=True))
    ends, names = (
        list(compress(ends, history.targets)),
        list(compress(history.names, history.targets)),
    )

    def lasting(steps: int, outlasts: bool) -> str:
        when = f"step {steps} ({amount(steps * history.dt, history.unit)})"
        if outlasts:
            return f"lasted to {when}, which is as far as the run was tested"
        return f"ends after {when}" if steps else "is lacking even at the first step"

    if len(set(ends)) > 1:
        named = sorted(zip(ends, names, strict=True))
        for end, name in named if len(named) <= _MOST_NAMED else (named[0], named[-1]):
            lines.append(f"For {name}, skill {lasting(*end)}.")
    elif ends[0][0] or not lines:
        lines.append(f"Skill {lasting(*ends[0])}.")
    if (
        lacking := np.isnan(outlook.low[-1]) & ~np.isnan(outlook.low[0])
    ).any() and not outlook.doubts:
        some = "" if lacking.all() else f" for {listed(np.array(history.names)[lacking].tolist())}"
        lines.append(
            f"Later steps have no band{some}. For one, run again with a longer evaluator.horizon."
        )
    if (steps := outlook.horizon) is not None:
        lines.append(
            "From this start, half of the ensemble "
            + (
                f"stays valid for {'at least ' * (steps >= outlook.tried)}{steps} "
                f"step{'s' * (steps > 1)} ({amount(steps * history.dt, history.unit)})."
                if steps
                else "is beyond the threshold of a valid forecast at the first step."
            )
        )
    if outlook.widened:
        lines.append(
            "The band is widened at the leads where the held-out part found it too narrow."
        )
    return lines


def _coverage(scores: EnsembleScores) -> str:
    narrow, _, wide = scores.coverage_by_width
    line = f"The 90% band held {scores.mean_coverage:.0%} of the held-out values"
    if narrow is None or wide is None:
        return f"{line}."
    return (
        f"{line}: {narrow:.0%} from the third of the starts where it was narrowest, and "
        f"{wide:.0%} where it was widest."
    )


def _verdict(found: Verdict) -> str:
    name, p, count = found.against, found.p_value, found.independent_starts
    if found.reason == "is a baseline":
        return f"Verdict: level. The model is the baseline {name}, and no other is clearly better."
    evidence = (
        f"Its error is {number(found.error_ratio)} times that of {name} up to step {found.leads}"
    )
    if found.outcome == "worse" and found.reason == "diverged":
        return f"Verdict: worse than the baseline {name}, because most of its forecasts diverge."
    if p is None:
        return (
            f"Verdict: level with {name}, on too little evidence. {evidence}, but the starts "
            f"are worth {count} independent ones, and the test needs {FEWEST_BLOCKS}."
        )
    outcome = {
        "better": f"better than {name}, the strongest baseline that ran",
        "worse": f"worse than the baseline {name}",
        "level": f"level with the baseline {name}",
    }[found.outcome] + ", because it diverges" * (found.reason == "diverged")
    chance = "< 0.001" if p < 0.001 else f"= {p:.2g}"
    return f"Verdict: {outcome}. {evidence} (p {chance}, from {count} independent starts)."


def _skill_of_each(metrics: Metrics) -> str:
    dt, spans = metrics.protocol.dt, []
    for name in metrics.data.targets:
        end = metrics.skill_times[name]
        steps = round(end.time / dt) - (not end.censored)
        spans.append((steps, f"{number(steps * dt, end.censored)} for {name}"))
    texts = [text for _, text in sorted(spans, key=lambda span: span[0])]
    each = ", ".join(texts) if len(texts) <= _MOST_NAMED else f"from {texts[0]} to {texts[-1]}"
    return f"Skill lasts, in {metrics.data.unit}: {each}."


def _free_runs(climate: Climate, metrics: Metrics) -> str:
    parts = [f"Free runs of {climate.steps} steps: {climate.bounded:.0%} bounded"]
    if climate.distribution is not None:
        distances = (
            f"{number(getattr(climate, key))} in {key}" for key in ("distribution", "spectrum")
        )
        parts.append(f"distance from the data {' and '.join(distances)} (0 is none)")
    if climate.lyapunov_exponent and metrics.valid_lyapunov_times:
        pair = (
            number(value)
            for value in (climate.lyapunov_exponent, metrics.protocol.lyapunov_exponent)
        )
        parts.append(f"exponent {' against '.join(pair)}")
    return "; ".join(parts) + "."
