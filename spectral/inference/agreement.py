"""What the two nulls of the test of association share: its products, and its final evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spectral.base.rounding import reciprocal
from spectral.base.types import Floats
from spectral.inference.probe_rows import Design

# Multiples of Σσⱼ². The first compares plain inner products, and the last is the F test.
_RELATIVE_PENALTIES = np.logspace(0, -6, 5)
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Draws:
    """Ψ and its variance under the null, for each penalty (rows) in the data and in each draw."""

    statistic: Floats
    variance: Floats
    energy: float  # Σwr², the share of the label's variation that it tests


def ridge_products(design: Design, vectors: Floats) -> Floats:
    """a_gᵀ(M + αI)⁻¹a_h for each α, summed over the columns of ``vectors``: (groups, columns, d).

    The vectors are the groups' scores b_g, or their mean rows, which gives the chapter's N.
    """
    energies, directions = design.principal_axes
    turned = vectors @ directions
    penalties = (energies.sum() or 1.0) * _RELATIVE_PENALTIES
    whitened = ((turned / np.sqrt(energies + a)).reshape(len(vectors), -1) for a in penalties)
    return np.array([rows @ rows.T for rows in whitened])


def strengths_of(parts: Sequence[Draws]) -> Floats:
    """−log₁₀ of the least p-value among the penalties, in the data and then in each draw."""
    statistic, variance = np.zeros((2, *parts[0].statistic.shape))
    for part in parts:
        # Differences between groups and within them count by how much the label varies there.
        weight = part.energy * reciprocal(np.sqrt(part.variance.mean(axis=1, keepdims=True)))
        statistic += weight * part.statistic
        variance += weight**2 * part.variance
    z = statistic * reciprocal(np.sqrt(variance))
    p = np.array([1 - np.searchsorted(np.sort(row), row - 1e-7) / len(row) for row in z])
    # The other penalties only break ties.
    return np.asarray(-np.log10(p.min(axis=0)) - 1e-6 * np.log10(p).mean(axis=0))
