"""Is a label associated with the features, perhaps with nuisances held fixed? (chapter 13).

Let r be what the nuisances leave unexplained of the label, and let group g have the score
b_g = Σ wᵢxᵢrᵢ over its rows. Ridge regression fits the coefficients (M + αI)⁻¹Σb_h, where M is
the scatter matrix, so

    Ψ(α) = Σ_{g ≠ h} b_gᵀ(M + αI)⁻¹b_h

says how well what each group teaches a probe agrees with every other group. No group meets
itself, so Ψ has mean 0 if there is nothing to learn, and it needs no folds. Its null distribution
comes from swapping the labels of like groups, and from reversing a label's ups and downs within
a group. The test takes the most striking of a few penalties, in the data and in every draw.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from spectral.base.errors import SampleTooSmall
from spectral.base.records import Record
from spectral.base.types import Floats, Indices, MatrixLike, VectorLike
from spectral.engine.workers import one_job
from spectral.inference.agreement import strengths_of
from spectral.inference.folds import require_variation
from spectral.inference.held_fixed import (
    HeldFixed,
    varies_in_cell,
)
from spectral.inference.probe_rows import Design, read_design, response
from spectral.inference.signs import MOST_BUNDLES, bundles_within_groups, by_signs
from spectral.inference.swaps import by_swaps
from spectral.inputs.options import generator, read_count
from spectral.inputs.targets import Target, TargetType

Draw: TypeAlias = Literal["swaps", "signs within groups", "signs of bundles", "sample of controls"]

DRAWS = 999
# Swapping takes G² operations for each class and draw. Beyond that, signs of bundles are as good.
_MOST_SWAPPED, _MOST_SWAP_OPERATIONS = 1000, 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Association(Record):
    """The outcome of a test of association. Made by :func:`association`."""

    p_value: float
    """The chance of evidence as strong if there were no association. It is 1 if the design leaves
    nothing to compare, as when the nuisances determine the label."""
    strength: float
    """The evidence: −log₁₀ of the least p-value among the penalties."""
    null_strengths: Floats
    """The same in each random draw."""
    within: tuple[str, ...]
    """The names of the nuisances that were held fixed."""
    drawn_by: tuple[Draw, ...] = ("swaps",)
    """How the draws were made: "swaps" of labels between groups; "signs within groups", where the
    label varies there; and among very many groups, "signs of bundles" of them, or swaps after a
    "sample of controls" was taken."""

    def summary(self) -> dict[str, str]:
        return {
            "test": f"p = {self.p_value:.3g} from {len(self.null_strengths)} draws",
            "held fixed": ", ".join(self.within) or "nothing",
        }


def association(
    A: MatrixLike,
    y: VectorLike,
    *,
    groups: VectorLike,
    within: Any = None,
    weights: VectorLike = None,
    target_type: TargetType | None = None,
    within_type: Any = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Association:
    """Test whether the features move with ``y``, with any nuisances held fixed (chapter 13).

    This asks whether there is anything for a linear probe to find; :func:`probe` measures how
    much. The test is exact for a label and categories that belong to whole groups, if groups in
    one category are exchangeable. Otherwise it is approximate, and it takes the label or the
    features to depend smoothly on a quantity that is held fixed.

    Args:
        A: Observations by features, of shape (n, d).
        y: One class or number for each row; it may vary within a group.
        groups: One id for each row, or None to declare the rows independent.
        within: What to hold fixed: categories or a quantity, or several as a dict or a frame.
        weights: "rows", "groups" (the default with groups) or one weight for each row.
        target_type: "categorical" or "continuous", where ``y`` leaves it in doubt.
        within_type: The same for ``within``; for several also a list, or a dict by name.
        draws: How many random relabellings the data is compared with.
        seed: The source of those draws.

    Examples:
        >>> c = spectral.datasets.ultrasound_cohort(clinical_effect=0, confounding=0.7)
        >>> rows = {"A": c.embeddings, "y": c.label, "groups": c.patient}
        >>> spectral.association(**rows).p_value < 0.05
        True
        >>> spectral.association(**rows, within=c.scanner).p_value < 0.05
        False
    """
    draws, seed = read_count(draws, "draws", 1), read_count(seed, "seed", 0)
    design, (target, *nuisances) = read_design(
        A, y, groups, weights, within, (target_type, within_type)
    )
    require_variation(target)
    if design.n_groups < 4:
        raise SampleTooSmall(f"The test needs at least 4 groups, but there are {design.n_groups}.")
    with one_job(*design.sample.shape):
        return association_of(design, target, nuisances, seed, draws)


def association_of(
    design: Design, target: Target, nuisances: Sequence[Target], seed: int, draws: int = DRAWS
) -> Association:
    """:func:`association` for input that has already been read."""
    held, rng = HeldFixed.of(nuisances, design.group), generator(seed)
    Y = response(target)
    Y = Y / np.sqrt(np.average(Y**2, axis=0, weights=design.weights))  # rare classes count too
    # A category with one value of the label says nothing.
    positions = np.flatnonzero(varies_in_cell(target.values, held.category))
    most = min(_MOST_SWAPPED, int(np.sqrt(_MOST_SWAP_OPERATIONS / Y.shape[1])))
    informative, positions = positions, _with_fewer_controls(design, target, positions, most, rng)
    drawn_by: list[Draw] = ["sample of controls"] if len(positions) < len(informative) else []
    count, parts = len(np.unique(design.group[positions])), []
    if count > most:
        # Pairs inside a bundle are lost, and so are a few groups of each bundle to its own fit.
        bundles = min(MOST_BUNDLES, int(np.sqrt(count / 2)))
        parts.append(by_signs(design, Y, held, positions, bundles, draws, rng))
        drawn_by.append("signs of bundles")
    elif count:
        parts.append(by_swaps(design, Y, held, positions, draws, rng))
        drawn_by.append("swaps")
        inside_groups = held.inside(design.group)
        if len(mixed := np.flatnonzero(varies_in_cell(target.values, inside_groups.cell))):
            bundles = bundles_within_groups(design, inside_groups, mixed)
            parts.append(by_signs(design, Y, inside_groups, mixed, bundles, draws, rng))
            drawn_by.append("signs within groups")
    strengths = strengths_of(parts) if parts else np.zeros(1 + draws)
    p_value = float(np.mean(strengths >= strengths[0]))
    return Association(p_value, float(strengths[0]), strengths[1:], held.names, tuple(drawn_by))


def draws_for(size: float) -> int:
    """Enough draws for a test of this ``size``: some twenty of them should be able to reach it."""
    return int(np.clip(20 / size, DRAWS, 100 * DRAWS))


def confounding_of(
    design: Design, label: Target, nuisance: Target, seed: int, draws: int = DRAWS
) -> Association:
    """The test of association with a nuisance in the place of the features."""
    if coded := nuisance.as_categories(design.n_groups):
        columns = coded.columns
    else:
        # Polynomials in the rank, each smaller than the last: a strong penalty sees only a slope.
        ranks = np.unique(nuisance.values, return_inverse=True)[1]
        columns = np.polynomial.legendre.legvander(2 * ranks / ranks.max() - 1, 3)[:, 1:]
        columns = columns * [1, 0.1, 0.03]
    return association_of(design.with_features(columns), label, [], seed, draws)


def _with_fewer_controls(
    design: Design, target: Target, positions: Indices, most: int, rng: np.random.Generator
) -> Indices:
    """At most ``most`` groups, if nearly all have one label: every other, and a sample of those.

    A few cases have too few signs to reverse, but many ways to be swapped. Beyond nine controls
    for each case, further ones add under a tenth to the information.
    """
    group = design.group[positions]
    if len(np.unique(group)) <= most:
        return positions
    values, counts = np.unique(target.values[positions], return_counts=True)
    cases = np.unique(group[target.values[positions] != values[counts.argmax()]])
    if len(cases) > most / 10:
        return positions
    controls = rng.permutation(np.setdiff1d(group, cases))[: most - len(cases)]
    return positions[np.isin(group, np.r_[cases, controls])]
