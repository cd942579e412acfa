"""How well a target can be read from a representation, on groups the probe has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from spectral.base.codes import members_of
from spectral.base.types import Floats, Indices, MatrixLike, VectorLike
from spectral.engine.memory import batches
from spectral.engine.workers import one_job
from spectral.inference.above_chance import p_above_chance
from spectral.inference.association import Association, association_of
from spectral.inference.estimates import Estimate, Undefined, read_level, summarise
from spectral.inference.final import final_of
from spectral.inference.final_result import MODELS, FinalProbe
from spectral.inference.folds import FEWEST_GROUPS, donors
from spectral.inference.pooling import Pool, require_poolable
from spectral.inference.predictions import Predictions, read_threshold
from spectral.inference.probe_result import Probe
from spectral.inference.probe_rows import design_of, location_and_scale, read_y_and_within, response
from spectral.inference.ridge import read_penalties
from spectral.inference.scheme import Scheme
from spectral.inference.validation import FOLDS, Plan, Validation, plan_folds, plan_sites, validate
from spectral.inputs.options import generator, read_count, require_choice
from spectral.inputs.sample import read_sample
from spectral.inputs.targets import Target, TargetType, read_target


def probe(
    A: MatrixLike,
    y: VectorLike,
    *,
    groups: VectorLike,
    weights: VectorLike = None,
    within: Any = None,
    pool: Pool | None = None,
    threshold: float | None = None,
    model: Literal["ridge", "logistic", "nonlinear"] = "ridge",
    hold_out: VectorLike = None,
    target_type: TargetType | None = None,
    within_type: Any = None,
    penalties: VectorLike = None,
    folds: int = FOLDS,
    repeats: int | None = None,
    permutations: int = 0,
    level: float = 0.95,
    seed: int = 0,
) -> Probe:
    """Score a probe for ``y`` by nested cross-validation over groups (chapters 11 to 13).

    Whole groups are dealt into stratified folds. Each fold is predicted by a probe trained on
    the others, whose penalty is chosen by leaving each of those out in turn. An AUC compares
    rows only within a fold, since two folds' probes differ in intercept and scale. Groups that
    share a copy of a row count as one.

    The interval treats groups as the independent units, and is widened for the overlap of the
    training sets: it is close to ``level`` near chance and conservative for a strong signal. A
    low score does not show that the representation lacks the information.

    Args:
        A: Observations by features, of shape (n, d). If their spreads are far apart, the small
            columns are stretched to the typical spread; see ``stretch``. A column that numbers
            the rows or repeats the ids is refused.
        y: One class or number for each row; it may vary within a group. Each class must occur
            in at least three groups.
        groups: One id for each row, or None to declare the rows independent.
        weights: "rows", "groups" (the default with groups) or one weight for each row.
        within: Nuisances to hold fixed in scoring, as for :func:`score`. The probe does not see
            them, but the folds are balanced on any that the sample is matched on. The p-value
            is that of :func:`association`, unless ``permutations`` are asked for.
        pool: "mean" or "max" scores groups in place of rows, as for :func:`score`. The probe is
            still trained on rows. Use "max" for a sign that few of a group's rows show.
        threshold: For two classes, add the sensitivity and specificity at this value of the
            ``predictions``: in all, and at each held-out site or else each category of ``within``.
            The positive class is the second in sorted order; pass ``y == name`` to choose it. A
            logistic probe predicts log-odds, so its even chance is at 0.
        model: "ridge" is least squares on class indicators or on the number. "logistic" is
            multinomial, for categories. "nonlinear" is ridge on a Gaussian kernel with up to 256
            landmark rows; it can miss a weak linear direction that "ridge" finds.
        hold_out: A site for each row. Each site is then predicted from other groups at the other
            sites, and the score compares rows within sites. It ignores an error common to a whole
            site, which ``table`` gives as the shift; for a quantity, ``with_shifts`` counts it.
            Rows of a class that the other sites lack are not scored; see ``unlearned``. The
            interval is for new groups at these sites, not for a new site.
        target_type: "categorical" or "continuous", where ``y`` leaves it in doubt.
        within_type: The same for ``within``; for several also a list, or a dict by name.
        penalties: Values of α to choose from, for the columns as they are. The default is 21
            values from 10 down to 1e-9 times Σσⱼ² of the training rows; less than 1e-13 times
            that is raised to it.
        folds: At least 3. Fewer are used if a class has fewer groups.
        repeats: How often to deal the folds; the score pools them all. For "ridge" the default
            is 6 for up to 256 groups, falling to 1 beyond 768. The other models cost far more,
            and default to 1. Held-out sites are not dealt.
        permutations: How often to repeat the analysis of the first dealing with labels swapped
            between the groups of each fold or site, and of each cell of ``within``. The test is
            cautious with repeats. Where labels vary within a group, rows that share one stay
            together; the test is then approximate, and cautious if they are independent.
        level: The coverage of the interval.
        seed: The source of the folds, landmarks and permutations. The names of classes and sites
            do not affect them. The sorted group ids do, so that two encoders share folds;
            renaming ids in a way that changes their order acts like another seed.

    Examples:
        >>> c = spectral.datasets.ultrasound_cohort()
        >>> result = spectral.probe(c.embeddings, c.label, groups=c.patient, within=c.scanner)
        >>> result.metric, result.low > result.chance, result.p_value
        ('ROC AUC', True, 0.001)
    """
    require_choice(model, "model", MODELS)
    folds, level = read_count(folds, "folds", FEWEST_GROUPS), read_level(level)
    if repeats is not None:
        repeats = read_count(repeats, "repeats", 1)
    elif model != "ridge":
        repeats = 1
    permutations, rng = read_count(permutations, "permutations", 0), generator(seed)
    grid = None if penalties is None else read_penalties(penalties, "penalties").ravel()
    aligned = {"hold_out": hold_out, "groups": groups, "weights": weights}
    sample = read_sample(A, check_finite=False, y=y, within=within, **aligned)
    targets = read_y_and_within(sample, y, within, (target_type, within_type), A=A, **aligned)
    if model == "logistic" and targets[0].classes is None:
        raise ValueError('model="logistic" needs categories, but y is continuous. Use "ridge".')
    require_poolable(pool, sample, targets[0])
    threshold = read_threshold(threshold, targets[0].take(sample.used_rows))
    n, sites = len(sample.matrix.values), None
    if hold_out is not None:
        sites = read_target(hold_out, "hold_out", n, "categorical", used=sample.used_rows)

    with one_job(*sample.shape):
        design = design_of(sample, targets, stretched=grid is None)
        target, *nuisances = (each.take(design.rows) for each in targets)
        if sites is None:
            plan = plan_folds(design, target, nuisances, rng, folds, repeats)
        else:
            plan = plan_sites(design, target, sites.take(design.rows), rng, folds)
        if grid is not None:
            unit = _unit(plan, model)
            grid = grid / unit / unit / design.weight_unit  # unit² could overflow
        (found,) = validate(plan, [target], model, grid)
        null = _null_scores(plan.first, target, nuisances, model, grid, pool, permutations, rng)
        test = None
        if nuisances and not permutations and sites is None and model != "nonlinear":
            test = association_of(design, target, nuisances, seed)
        final = final_of(found, model)
    options: dict[str, Any] = {"pool": pool, "threshold": threshold, "final": final}
    return probe_result(found, nuisances, level, model, null_scores=null, test=test, **options)


def probe_result(
    found: Validation,
    nuisances: Sequence[Target],
    level: float,
    model: str = "ridge",
    *,
    pool: Pool | None = None,
    threshold: float | None = None,
    null_scores: Sequence[float] = (),
    test: Association | None = None,
    final: FinalProbe | None = None,
) -> Probe:
    """Score held-out predictions with ``nuisances`` held fixed, and list them by input row."""
    plan, design, first = found.plan, found.plan.design, found.plan.first.splits
    scheme = Scheme.of_plan(plan, nuisances, pool)
    held_out = scheme.held_out(found)
    rows, target, details = held_out.rows, held_out.target, scheme.details(held_out, level)
    p_value = p_above_chance(rows, target, held_out.values, held_out.scored)

    # The first dealing's predictions come first.
    part_of_split = np.array([split.part for split in first])
    part = part_of_split[rows.part[rows.part < len(first)]]
    is_learned = np.isin(np.arange(len(part)), held_out.scored)
    unlearned = np.c_[part, target.values[rows.position[: len(part)]]][~is_learned].astype(int)
    parts = [(plan.names[part[at[0]]], at, at[is_learned[at]]) for at in members_of(part)]
    table = [
        {"part": name}
        | _part_row(held_out, at, learned, level)
        | ({"shift": _shift(held_out, at, model)} if plan.by_site else {})
        for name, at, learned in parts
    ]
    at_threshold = []
    if threshold is not None:
        sites = list(held_out.sites([scheme.target(each) for each in nuisances]))
        sites = [(name, learned) for name, _, learned in parts] if plan.by_site else sites
        at_threshold = held_out.at_threshold(threshold, sites, level)

    unit = _unit(plan, model)
    chosen = np.array([np.median(found.penalties[at]) for at in members_of(part_of_split)])
    with np.errstate(over="ignore"):
        chosen = chosen * unit * unit * design.weight_unit
    names = np.asarray(target.classes).tolist()
    is_quantity_by_site = plan.by_site and target.classes is None
    return Probe(
        **details,
        **_by_input_row(found),
        model=model,
        target_type=target.kind,
        classes=target.classes,
        within=tuple(nuisance.name for nuisance in nuisances),
        threshold=threshold,
        at_threshold=at_threshold,
        table=table,
        held_out_sites=plan.by_site,
        with_shifts=held_out.plain_r_squared(level) if is_quantity_by_site else None,
        unlearned=[(plan.names[k], names[code]) for k, code in np.unique(unlearned, axis=0)],
        final=final,
        penalties=chosen,
        stretch=design.stretch.copy(),
        repeats=plan.repeats,
        p_above_chance=p_value,
        null_scores=np.array(null_scores, float),
        association=test,
        n_rows=design.sample.n_rows,
        n_groups=design.sample.n_groups,
        n_copies=design.n_copies,
        weighting=design.sample.weighting,
    )


def _by_input_row(found: Validation) -> dict[str, Any]:
    """The ``fold`` and the ``predictions`` of each row in the first dealing."""
    design, first = found.plan.design, found.plan.first.splits
    tested = design.rows[np.concatenate([split.test for split in first])]
    centre, spread = location_and_scale(found.target)
    n, width = len(design.sample.matrix.values), found.predictions.shape[1]
    fold, predictions = np.full(n, -1), np.full((n, width), np.nan)
    fold[tested] = np.repeat([split.part for split in first], [len(split.test) for split in first])
    predictions[tested] = centre + spread * found.predictions[: len(tested)]
    return {"fold": fold, "predictions": predictions[:, 0] if width == 1 else predictions}


def _unit(plan: Plan, model: str) -> float:
    """What the features that a probe sees were divided by. A kernel's features have no unit."""
    return 1.0 if model == "nonlinear" else plan.design.unit


def _part_row(
    held_out: Predictions, entries: Indices, learned: Indices, level: float
) -> dict[str, Any]:
    """The score of one fold or site."""
    estimate = held_out.estimate(learned)
    if (
        isinstance(estimate, Undefined)
        and len(learned) < len(entries)
        and np.ptp(held_out.target.values[held_out.rows.position[entries]])
    ):
        estimate = replace(estimate, reason="one class at most could be learned")
    summary: dict[str, Any] = {**summarise(estimate, level)}
    row = {"n_groups": held_out.n_groups(entries)}
    return row | {key: summary[key] for key in ("score", "low", "high", "reason")}


def _shift(held_out: Predictions, entries: Indices, model: str) -> float:
    """The mean prediction less the target's, in its own units or as the chance of a class."""
    from scipy.special import expit

    target, rows = held_out.target, held_out.rows
    predicted = expit(held_out.values[entries]) if model == "logistic" else held_out.values[entries]
    errors = predicted - response(target)[rows.position[entries]]
    means = np.average(errors, axis=0, weights=rows.weights[entries])
    return float(means[np.abs(means).argmax()] * location_and_scale(target)[1])


def _null_scores(
    plan: Plan,
    target: Target,
    nuisances: Sequence[Target],
    model: str,
    grid: Floats | None,
    pool: Pool | None,
    count: int,
    rng: np.random.Generator,
) -> list[float]:
    """The scores with labels swapped within cells, in batches that share every decomposition."""
    if not count:
        return []
    rows, group = plan.comparison(nuisances), plan.design.group
    scheme = Scheme.of_plan(plan, nuisances, pool)
    cell = np.full(len(group), -1)
    cell[rows.position] = rows.cell
    # A column is held for every row, and the Gram matrix of all the columns is formed.
    scores, size = [], response(target).shape[1] * max(len(group), 2**14)
    for batch in batches(count, size):
        taken = (donors(group, cell, target, rng) for _ in range(count)[batch])
        shuffled = [replace(target, values=target.values[each]) for each in taken]
        for found in validate(plan, shuffled, model, grid):
            if isinstance(estimate := scheme.held_out(found).estimate(), Estimate):
                scores.append(estimate.score)
    return scores
