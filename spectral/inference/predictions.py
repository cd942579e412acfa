"""Predictions that are ready to be scored: by row or by group, in all, by class and by site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spectral.base.codes import members_of
from spectral.base.types import Array, Floats, Indices
from spectral.inference.estimates import RATE, Estimate, ScoreRow, Undefined, summarise
from spectral.inference.scoring import Comparison, small_sample_factor
from spectral.inputs.targets import Target


@dataclass(frozen=True, eq=False)
class Predictions:
    """Predictions of a target, with the rule for which of them are compared."""

    rows: Comparison
    target: Target
    values: Floats  # of ``response(target)``, or anything in the same order
    scored: Indices  # those that count: a probe may have had no row of a class to learn from

    def estimate(self, entries: Indices | None = None) -> Estimate | Undefined:
        """The score of them all, or of ``entries``."""
        entries = self.scored if entries is None else entries
        return self.rows.estimate(self.target, self.values, entries)

    def by_class(self, whole: ScoreRow, level: float) -> dict[Any, ScoreRow]:
        """The AUC of each class against the rest. Each of two has the ``whole`` score."""
        if self.target.classes is None:
            return {}
        names = self.target.classes.tolist()
        if len(names) == 2:
            return {name: whole.copy() for name in names}
        return {
            name: self.against_rest(self.target.values == code, self.values[:, [code]], level)
            for code, name in enumerate(names)
        }

    def against_rest(self, is_member: Array, values: Floats, level: float) -> ScoreRow:
        """How well a column of ``values`` tells some rows from the rest, in the same pairs."""
        target = Target(self.target.name, is_member.astype(np.intp), np.array([False, True]))
        return summarise(replace(self, target=target, values=values).estimate(), level)

    def plain_r_squared(self, level: float) -> ScoreRow:
        """The score of a quantity with nothing taken out, so that every error counts."""
        plain = replace(self.rows, is_conditional=False)
        return summarise(replace(self, rows=plain).estimate(), level)

    def sites(self, nuisances: Sequence[Target]) -> Iterator[tuple[Any, Indices]]:
        """Each combination of the nuisances' categories, and its scored predictions."""
        at = self.rows.position[self.scored]
        coded = [own for each in nuisances if (own := each.as_categories(self.rows.n_groups))]
        if not coded or not len(at):
            return
        names = [np.asarray(each.classes).tolist() for each in coded]
        codes = np.array([each.values[at] for each in coded])
        for members in members_of(np.unique(codes, axis=1, return_inverse=True)[1].ravel()):
            site = [each[code] for each, code in zip(names, codes[:, members[0]])]
            yield site[0] if len(site) == 1 else " × ".join(map(str, site)), self.scored[members]

    def n_groups(self, entries: Indices) -> int:
        """How many groups hold ``entries``."""
        return len(np.unique(self.rows.group[entries]))

    def at_threshold(
        self, threshold: float, sites: Sequence[tuple[Any, Indices]], level: float
    ) -> list[dict[str, Any]]:
        """Sensitivity and specificity in the whole sample, whose site is None, and at each site."""
        truth = self.target.values[self.rows.position]
        is_right = (self.values[:, -1] >= threshold) == truth
        table = []
        for site, entries in [(None, self.scored), *sites]:
            row = {"site": site, "n_groups": self.n_groups(entries)}
            for name, code in [("sensitivity", 1), ("specificity", 0)]:
                own = entries[truth[entries] == code]
                found = summarise(self._rate(is_right, own), level)
                row |= {name: found["score"], f"{name}_low": found["low"]}
                row[f"{name}_high"] = found["high"]
            table.append(row)
        return table

    def _rate(self, is_right: Any, entries: Indices) -> Estimate | Undefined:
        if not len(entries):
            return Undefined(RATE, "no rows of the class")
        rows = self.rows.among(entries)
        hits, share = rows.by_group(np.c_[rows.weights * is_right[entries], rows.weights]).T
        return rate_of(hits, share, self.rows.overlap)


def rate_of(hits: Floats, trials: Floats, overlap: float) -> Estimate:
    """The ratio of two totals, to which each group adds its ``hits`` and its ``trials``."""
    rate, share = min(hits.sum() / trials.sum(), 1.0), trials / trials.sum()
    influence = (hits / trials.sum() - rate * share) * np.sqrt(small_sample_factor(share, 1.0))
    return Estimate(RATE, float(rate), influence, share, overlap)


def read_threshold(threshold: Any, target: Target) -> float | None:
    """A threshold, which only two classes can have."""
    if threshold is None:
        return None
    is_number = isinstance(threshold, int | float | np.integer | np.floating)
    if isinstance(threshold, bool) or not is_number or not np.isfinite(threshold):
        raise ValueError(f"threshold must be one finite number; got {threshold!r}.")
    if target.classes is None or len(target.classes) != 2:
        raise ValueError(
            f"threshold needs two classes, but y is read as {target.reading}. Pass one class "
            "against the rest, such as y == name, with its own predictions."
        )
    return float(threshold)
