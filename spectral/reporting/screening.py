"""Looking for faulty rows and columns before an analysis (chapter 18)."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spectral.base.codes import members_of
from spectral.base.rounding import reciprocal
from spectral.base.types import Array, Floats, Indices, MatrixLike, VectorLike
from spectral.core.collapse_result import dominant_among
from spectral.core.units import column_deviations, without_residues
from spectral.engine.memory import pieces
from spectral.engine.rows import Rows
from spectral.engine.workers import one_job
from spectral.inference.copies import equal_rows
from spectral.inference.held_fixed import crossed, varies_in_cell
from spectral.inference.near_copies import near_copies
from spectral.inference.outliers import outlying
from spectral.inputs.sample import Sample, read_sample
from spectral.inputs.targets import Target, TargetType, read_label_and_nuisances
from spectral.reporting.screen_result import Screen

_PILOT_ROWS = 1024
_MOST_PAIRED = 8  # a blank frame that thousands of groups hold would make millions of pairs
# If at most this share of the groups hold several labels, the label belongs to the group.
_RARELY_MIXED = 0.1


def screen(
    A: MatrixLike,
    *,
    groups: VectorLike = None,
    label: VectorLike = None,
    label_type: TargetType | None = None,
) -> Screen:
    """Find copies, conflicting labels, outlying rows and odd columns (chapter 18).

    Distances are those of the standardised columns. A *near copy* is judged by the sample's own
    neighbours: it is at most a third as far away as the sixth nearest group, and closer still if
    chance alone would bring rows that near, as it does in few dimensions. Equal rows are not
    listed if the features are so discrete that they must repeat.

    A row is *outlying* if its distance from the median row, in the given or the standardised
    units, or from the leading 32 directions, exceeds 2.5 times the median distance and lies ten
    times as far above it as the upper quartile. That is a convention, not a test: such a row may
    be a fault or a rare kind of frame, so look at it before dropping it.

    Equal rows are always found. Beyond 8,192 rows the search for near ones is approximate, and
    may miss some that are barely close enough. No n × n matrix is formed.

    Args:
        A: The (n, d) matrix, one observation per row.
        groups: One id per row, such as the patient. Without it, any two rows may be duplicates.
        label: One class or number per row.
        label_type: "categorical" or "continuous", where ``label`` leaves it in doubt.

    Examples:
        >>> c = spectral.datasets.ultrasound_cohort()
        >>> A = c.embeddings.copy()
        >>> A[900], A[40] = 1.001 * A[7], 50 * A[40]
        >>> seen = spectral.screen(A, groups=c.patient)
        >>> seen.duplicates.tolist(), seen.outliers.tolist()
        ([[7, 900]], [40])
    """
    sample = read_sample(A, groups, check_finite=False, label=label)
    targets = read_label_and_nuisances(label, None, sample.n_rows, (label_type, None))
    with one_job(*sample.shape):
        return screen_of(sample, targets[0] if targets else None)


def screen_of(sample: Sample, label: Target | None) -> Screen:
    """:func:`screen` for input that has already been read."""
    sample = without_residues(sample)
    values, names, group = sample.matrix.values, sample.matrix.columns, sample.units
    used = np.arange(len(values)) if sample.used_rows is None else sample.used_rows
    deviations = column_deviations(sample)
    rows = replace(Rows.of(sample.matrix, sample.weights, True), roots=None)
    standardised = replace(rows, gain=reciprocal(deviations))
    key = standardised.fingerprints()[0]
    pilot = values[used[np.argsort(key)[:: -(-len(used) // _PILOT_ROWS)]]].astype(np.float64)
    # One huge row moves the mean away from all the others, and the median stays among them.
    centre, unit = np.median(pilot, axis=0), deviations.max() or 1.0
    raw = replace(rows, shift=centre, gain=np.full(len(centre), 1 / unit))

    equal = [_pairs_in(members, group) for members in equal_rows(values, used, key, key.argsort())]
    near = near_copies(replace(standardised, shift=centre), group, key)
    pairs = _distinct([*equal, near])
    is_across = group[pairs[:, 0]] != group[pairs[:, 1]]
    is_exact = ~np.isin(pairs @ [len(used), 1], np.sort(near) @ [len(used), 1])
    conflicts = pairs[:0] if label is None else _conflicts(pairs, label.values[used], group)

    def named(places: Indices) -> tuple[str | int, ...]:
        return tuple(j if names is None else names[j] for j in places.tolist())

    return Screen(
        duplicates=used[pairs[is_across]],
        is_exact=is_exact[is_across],
        conflicts=used[conflicts],
        outliers=used[outlying(raw, (pilot - centre) / unit, reciprocal(deviations))],
        dominant_columns=dominant_among(deviations, names, len(used)),
        constant_columns=named(np.flatnonzero(deviations == 0)),
        identical_columns=tuple(map(named, _identical_columns(values, used, deviations))),
        n_rows=sample.n_rows,
        n_groups=sample.n_groups,
        has_label=label is not None,
    )


def copies_in(sample: Sample) -> list[Indices]:
    """The pairs of input rows that :func:`screen` would list as duplicates."""
    with one_job(*sample.shape):
        return list(screen_of(sample, None).duplicates)


def _pairs_in(members: Indices, group: Indices) -> Indices:
    """Every pair of some equal rows; of very many, each with the first in another group."""
    if len(members) <= _MOST_PAIRED:
        return np.array(list(combinations(members, 2)))
    is_elsewhere = group[members] != group[members[0]]
    partner = np.where(is_elsewhere, members[0], members[is_elsewhere.argmax()])
    return np.asarray(np.c_[partner, members][partner != members])


def _distinct(pairs: list[Indices]) -> Indices:
    return np.unique(np.sort(np.vstack(pairs)), axis=0)


def _conflicts(copies: Indices, label: Array, group: Indices) -> Indices:
    found = [copies[label[copies[:, 0]] != label[copies[:, 1]]]]
    mixed = np.flatnonzero(varies_in_cell(label, group))
    if len(mixed) and len(np.unique(group[mixed])) <= _RARELY_MIXED * (group.max() + 1):
        for members in (mixed[at] for at in members_of(group[mixed])):
            _, first, counts = np.unique(label[members], return_index=True, return_counts=True)
            usual = members[first[counts.argmax()]]
            odd = members[label[members] != label[usual]]
            found.append(np.c_[np.full(len(odd), usual), odd])
    return _distinct(found)


def _identical_columns(values: Array, rows: Indices, deviations: Floats) -> list[Indices]:
    """Split the varying columns into ever smaller sets, until the rows or the sets run out."""
    columns = np.flatnonzero(deviations)
    kind = np.zeros(len(columns), np.intp)
    for part in pieces(len(rows), values.shape[1]):
        if not len(columns):
            return []
        block = values[rows[part]][:, columns].T + 0.0  # which makes −0 and 0 alike
        digests = np.array([hash(column.tobytes()) for column in block])
        kind = crossed(kind, np.unique(digests, return_inverse=True)[1])
        has_twin = np.bincount(kind)[kind] > 1
        columns, kind = columns[has_twin], kind[has_twin]
    return [columns[at] for at in members_of(kind) if len(at)]
