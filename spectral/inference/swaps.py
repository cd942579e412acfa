"""The test of association between groups, whose null swaps their labels (chapter 13)."""

import numpy as np
from scipy.sparse import csr_array

from spectral.base.codes import members_of
from spectral.base.rounding import reciprocal
from spectral.base.types import Floats, Indices
from spectral.engine.memory import pieces
from spectral.engine.workers import checkpoint
from spectral.inference.agreement import ROUNDING, Draws, ridge_products
from spectral.inference.held_fixed import (
    HeldFixed,
    fitted_trend,
    orthonormal_basis,
)
from spectral.inference.probe_rows import Design

_FAINT, _UNUSUAL, _PLAIN = 0.5, 2.0, 8.0  # in standard deviations


def by_swaps(
    design: Design,
    Y: Floats,
    held: HeldFixed,
    positions: Indices,
    draws: int,
    rng: np.random.Generator,
) -> Draws:
    """Differences between the groups' means, against swaps of the groups that share a cell.

    Ψ(α) = Σ_{g ≠ h} r_g·N_gh·r_h, where N_gh = x̄_gᵀ(M + αI)⁻¹x̄_h. Two refinements of N keep its
    mean at 0 when groups differ in noise: each group's leverage is divided out, and the diagonal
    is removed together with what the nuisances' projection spreads of it.
    """
    group = np.unique(design.group[positions], return_inverse=True)[1]
    weights = design.weights[positions]
    totals = np.asarray(np.bincount(group, weights), np.float64)[:, None]
    shares, count = weights / totals[group, 0], len(totals)
    averaging = csr_array((shares, (group, np.arange(len(group)))))
    cell = np.unique(held.category[positions], return_inverse=True)[1]
    in_cell = csr_array((shares, (group, cell))).toarray()
    slopes = held.scaled_quantities(positions)
    basis = orthonormal_basis(np.hstack([in_cell, np.asarray(averaging @ slopes)]))

    means = design.sums(positions, group, np.ones((len(group), 1))) / totals[..., None]
    # The constant is the intercept's share of a prediction.
    kernels = _as_if_left_out(
        ridge_products(design, means) + 1 / design.weights.sum(), totals[:, 0]
    )
    if slopes.size:
        finer = np.asarray(averaging @ held.finer_trend(positions, design.sizes[positions]))
        basis = np.hstack([basis, _seen_in_features(finer, basis, kernels)])
    P = np.eye(count) - basis @ basis.T
    kernels = _without_diagonal(kernels, basis)

    # A group's weight travels with its label, since it may give the label away.
    label = np.asarray(averaging @ Y[positions])
    left = label - fitted_trend(label, basis, totals[:, 0])
    left[np.abs(left) < ROUNDING] = 0
    observed = totals * left

    # Residuals are swapped at a common size (Freedman and Lane, 1983).
    usable = P.diagonal() > ROUNDING
    size = np.sqrt(np.where(usable, P.diagonal(), 1))[:, None]
    block = np.where(usable, in_cell.round(9).argmax(axis=1), -1)
    donors = np.tile(np.arange(count), (1 + draws, 1))
    for members in members_of(block):
        donors[1:, members] = rng.permuted(donors[1:, members], axis=1)

    # If noisy groups tend to share a label, Ψ varies more in the data than in the swaps. So each
    # Ψ is judged by its own variance, with N_gh² taken as a product of a noise for each group.
    noise = (kernels**2).sum(axis=2)
    noise /= np.sqrt(np.maximum(noise.sum(axis=1, keepdims=True), np.finfo(float).tiny))
    statistic, variance = np.empty((2, len(kernels), 1 + draws))
    for part in pieces(1 + draws, observed.size):
        checkpoint()
        flat = size * (observed / size)[donors[part].T].reshape(count, -1)
        flat -= basis @ (basis.T @ flat)
        r = flat.reshape(count, -1, Y.shape[1])  # groups, draws, columns
        for psi, N in zip(statistic, kernels):  # Ψ = rᵀNr, of the data first and then of each draw
            psi[part] = np.einsum("gtc,gtc->t", r, (N @ flat).reshape(r.shape))
        variance[:, part] = 2 * (np.tensordot(noise, r**2, 1) ** 2).sum(axis=2)
    return Draws(statistic, variance, float((observed * left).sum()))


def _as_if_left_out(kernels: Floats, weights: Floats) -> Floats:
    """The products of two groups' means as they would be if neither mean had helped to form M.

    A noisy group is whitened more than a quiet one, which would make noisy groups look alike.
    By Sherman and Morrison, each factor was shrunk by one minus its own leverage.
    """
    kept = np.maximum(1 - weights * kernels.diagonal(axis1=1, axis2=2), ROUNDING)
    return np.asarray(kernels / kept[:, :, None] / kept[:, None])


def _seen_in_features(candidates: Floats, basis: Floats, kernels: Floats) -> Floats:
    """The parts of ``candidates`` beyond ``basis`` along which the features vary unusually much.

    A trend that is too stiff leaves a nuisance in both label and features, and so invents an
    association. The choice never looks at the label, so it cannot bias the test.
    """
    both = basis
    # One at a time, since a QR factorisation would invent a direction for a redundant candidate.
    for column in candidates.T:
        for _ in range(2):  # the second pass removes the rounding of the first
            column = column - both @ (both.T @ column)
        if (length := np.linalg.norm(column)) > 1e-7:
            both = np.column_stack([both, column / length])
    Q = both[:, basis.shape[1] :]
    rest = np.eye(len(both)) - both @ both.T
    freedom = round(rest.trace())
    if freedom < 3:
        return Q[:, :0]
    noise = _projected(kernels, both)
    usual = noise.trace(axis1=1, axis2=2) / freedom
    spread = np.linalg.norm(noise - usual[:, None, None] * rest, axis=(1, 2)) * np.sqrt(2) / freedom
    excess = (Q * (kernels @ Q)).sum(axis=1) - usual[:, None]
    scores = (excess * reciprocal(spread)[:, None]).max(axis=0)
    # A plain bend has many fainter terms as well, which add up.
    is_bent = scores.max(initial=0.0) > _PLAIN
    return np.asarray(Q[:, scores > (_FAINT if is_bent else _UNUSUAL)])


def _projected(kernels: Floats, basis: Floats) -> Floats:
    """PNP for each N, where P projects away from the columns of ``basis``."""
    half = kernels - basis @ (basis.T @ kernels)
    return np.asarray(half - half @ basis @ basis.T)


def _without_diagonal(kernels: Floats, basis: Floats) -> Floats:
    """P(N − D)P for each N, with the diagonal D that leaves it zeros on its own diagonal.

    The projection P takes out the nuisances, but spreads each group's product with itself over
    the other entries. This removes those products wherever they went. With only a mean to take
    out, it is the debiasing of CKA (chapter 10).
    """
    identity, projected = np.eye(len(basis)), _projected(kernels, basis)
    values, vectors = np.linalg.eigh((identity - basis @ basis.T) ** 2)
    kept = vectors[:, values > ROUNDING]
    diagonals = projected.diagonal(axis1=1, axis2=2) @ kept / values[values > ROUNDING] @ kept.T
    projected -= _projected(identity * diagonals[:, None], basis)
    is_rounding = np.abs(projected).max(axis=(1, 2)) < 1e-12 * np.abs(kernels).max(axis=(1, 2))
    projected[is_rounding] = 0
    return np.asarray(projected)
