"""Pairs the runs of two batches, and says how their scores moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from math import sqrt
from statistics import NormalDist, fmean, stdev

from groundspan_core.comparison import Comparison, RunComparison, ScoreChange
from groundspan_scorers.comparing.runs import ScoredRun, compare_runs

FEWEST_CASES_FOR_INTERVAL = 10

_HIGHER_IS_WORSE = ("hallucination_severity", "hallucination_probability")
# One of a dozen intervals would often be worse by chance, so only this one can fail a comparison.
_DECIDING_SCORE = "hallucination_probability"

_Runs = list[ScoredRun]
_Case = tuple[_Runs, _Runs]


def compare(old: Iterable[ScoredRun], new: Iterable[ScoredRun]) -> Comparison:
    """Runs pair by their `case` label, else by prompt, else by id. Two single runs always pair."""
    cases, lone_old, lone_new = _cases(_ordered(old), _ordered(new))
    only_old = [run.summary(_why_alone(run, "NEW")) for run in lone_old]
    only_new = [run.summary(_why_alone(run, "OLD")) for run in lone_new]
    pairs: list[RunComparison] = []
    for case in cases:
        partners, spare_old, spare_new = _partnered(*case)
        pairs += (compare_runs(before, after) for before, after in partners)
        only_old += (run.summary("its case was run more often in OLD than in NEW") for run in spare_old)
        only_new += (run.summary("its case was run more often in NEW than in OLD") for run in spare_new)
    pairs.sort(
        key=lambda pair: (not pair.regressions, pair.state != "improved", not pair.differs, pair.new.case)
    )
    scores = list(_score_changes(cases))
    return Comparison(
        regressed=any(pair.regressions for pair in pairs)
        or any(score.worse and score.name == _DECIDING_SCORE for score in scores),
        scores=scores,
        pairs=pairs,
        only_old=only_old,
        only_new=only_new,
    )


def _ordered(runs: Iterable[ScoredRun]) -> _Runs:
    return sorted(runs, key=lambda run: (run.result.start_ns or 0, run.result.run_id))


def _label(run: ScoredRun) -> str | None:
    return run.result.labels.get("case")


def _cases(old: _Runs, new: _Runs) -> tuple[list[_Case], _Runs, _Runs]:
    if len(old) == len(new) == 1:
        return [(old, new)], [], []
    both_are_labelled = any(map(_label, old)) and any(map(_label, new))
    keys: tuple[Callable[[ScoredRun], str | None], ...] = (
        _label,
        # Two cases may share a prompt, and differ in what the tools return.
        lambda run: None if both_are_labelled and _label(run) else run.prompt,
        lambda run: run.result.run_id,
    )
    cases: list[_Case] = []
    for key in keys:
        before, after = _grouped(old, key), _grouped(new, key)
        shared = {name: (runs, after[name]) for name, runs in before.items() if name and name in after}
        cases += shared.values()
        old, new = ([run for run in runs if key(run) not in shared] for runs in (old, new))
    return cases, old, new


def _grouped(runs: _Runs, key: Callable[[ScoredRun], Hashable]) -> dict[Hashable, _Runs]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def _outcome(run: ScoredRun) -> Hashable:
    raised = bool(run.trajectory and run.trajectory.error)
    return run.result.verdict, raised, tuple(sorted(finding.problem for finding in run.result.errors))


def _partnered(old: _Runs, new: _Runs) -> tuple[list[tuple[ScoredRun, ScoredRun]], _Runs, _Runs]:
    """A case's pairs, and each side's spare trials. No run is in two pairs.

    Like goes with like, so that the order of trials changes nothing. But a way of going wrong that is new to
    the case gets a partner first, so that no regression hides among the spare trials.
    """
    before, after = _grouped(old, _outcome), _grouped(new, _outcome)
    known = {finding.problem for run in old for finding in run.result.errors}
    novel = [runs.pop() for outcome, runs in after.items() if outcome not in before and _went_wrong(runs[0])]
    novel.sort(key=lambda run: known.issuperset(finding.problem for finding in run.result.errors))
    pairs: list[tuple[ScoredRun, ScoredRun]] = []
    for outcome, olds in before.items():
        while olds and after[outcome] and len(pairs) + len(novel) < len(old):
            pairs.append((olds.pop(0), after[outcome].pop(0)))
    old_left = [run for runs in before.values() for run in runs]
    new_left = novel + [run for runs in after.values() for run in runs]
    pairs += zip(old_left, new_left, strict=False)
    return pairs, old_left[len(new_left) :], new_left[len(old_left) :]


def _went_wrong(run: ScoredRun) -> bool:
    return run.result.verdict != "pass" or bool(run.trajectory and run.trajectory.error)


def _why_alone(run: ScoredRun, other_side: str) -> str:
    shared = "case label" if _label(run) else "prompt or id" if run.prompt else "id"
    return f"no run in {other_side} has its {shared}"


def _scores(run: ScoredRun) -> dict[str, float | None]:
    return {"pass_rate": float(run.result.verdict == "pass"), **run.result.scores}


def _means(runs: _Runs) -> dict[str, float]:
    values = defaultdict(list)
    for run in runs:
        for name, score in _scores(run).items():
            if score is not None:
                values[name].append(score)
    return {name: fmean(scores) for name, scores in values.items()}


def _score_changes(cases: list[_Case]) -> Iterator[ScoreChange]:
    """A case counts once however often it was run, since its trials are not independent."""
    paired = defaultdict(list)
    for old, new in cases:
        after = _means(new)
        for name, before in _means(old).items():
            if name in after:
                paired[name].append((before, after[name]))
    for name, means in paired.items():
        olds, news = zip(*means, strict=True)
        change = ScoreChange(name, round(fmean(olds), 4), round(fmean(news), 4), len(means))
        if len(means) >= FEWEST_CASES_FOR_INTERVAL:
            low, high = change.interval = _interval([after - before for before, after in means])
            change.worse = low > 0 if name in _HIGHER_IS_WORSE else high < 0
        yield change


def _interval(differences: list[float]) -> tuple[float, float]:
    """Student's paired 95% interval. The quantile is Fisher's expansion, good to 0.001 from 10 cases."""
    z, freedom = NormalDist().inv_cdf(0.975), len(differences) - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    t += (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    mean, margin = fmean(differences), t * stdev(differences) / sqrt(len(differences))
    return round(mean - margin, 4), round(mean + margin, 4)
