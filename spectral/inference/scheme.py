"""How predictions of rows become a score: what is pooled, and what is held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spectral.base.types import Floats, Indices
from spectral.inference.estimates import ScoreRow, summarise
from spectral.inference.held_fixed import HeldFixed
from spectral.inference.pooling import Pool, Pooling
from spectral.inference.predictions import Predictions
from spectral.inference.probe_rows import location_and_scale, response
from spectral.inference.scoring import Comparison
from spectral.inference.validation import Plan, Validation
from spectral.inputs.targets import Target


@dataclass(frozen=True, eq=False)
class Scheme:
    """The comparison of the predictions of ``parts``, or of the bags that they are pooled into."""

    parts: Sequence[Indices]
    rows: Comparison
    pooling: Pooling | None

    @classmethod
    def of(
        cls,
        parts: Sequence[Indices],
        group: Indices,
        weights: Floats,
        held: HeldFixed | None,
        overlap: float,
        pooling: Pooling | None,
    ) -> "Scheme":
        """The arguments are those of :meth:`Comparison.of`, for the rows."""
        if pooling is None:
            return cls(parts, Comparison.of(parts, group, weights, held, overlap), None)
        bags = [np.unique(pooling.bag[part]) for part in parts]
        about = group[pooling.first], pooling.totals, held and pooling.held(held), overlap
        return cls(parts, Comparison.of(bags, *about), pooling)

    @classmethod
    def of_plan(cls, plan: Plan, nuisances: Sequence[Target], pool: Pool | None) -> "Scheme":
        """For the held-out predictions of a plan."""
        design, parts = plan.design, [split.test for split in plan.splits]
        if pool is None:
            return cls(parts, plan.comparison(nuisances), None)
        held, site = plan.held_fixed(nuisances), np.zeros(len(design.rows), np.intp)
        for split in plan.first.splits:
            site[split.test] = 1 + split.part
        # Groups that share a copy travel together, but each has its own answer.
        assert design.sample.groups is not None
        group = design.sample.groups.codes[design.rows]
        sites = [site, design.group, *([] if held is None else [held.category])]
        pooling = Pooling.of(pool, group, design.weights, sites)
        return cls.of(parts, design.group, design.weights, held, plan.overlap, pooling)

    def target(self, target: Target) -> Target:
        """A target of the rows, for whatever is scored."""
        return target if self.pooling is None else self.pooling.target(target)

    def predictions(self, target: Target, values: Floats, scored: Indices) -> Predictions:
        """``values`` lists the rows part after part, and ``scored`` those that count."""
        if (pooling := self.pooling) is None:
            return Predictions(self.rows, target, values, scored)
        counts = np.zeros(len(values))
        counts[scored] = 1
        ends = np.cumsum([len(part) for part in self.parts[:-1]], dtype=int)
        by_part = np.split(np.c_[counts, values], ends)
        pooled = np.vstack(list(map(pooling.predictions, self.parts, by_part)))
        return Predictions(self.rows, self.target(target), pooled[:, 1:], pooled[:, 0].nonzero()[0])

    def held_out(self, found: Validation) -> Predictions:
        """The predictions of a validation under this scheme's plan."""
        own = self.predictions(found.target, found.predictions, found.plan.learned(found.target))
        if self.pooling is None:
            return own
        # The probe predicts the rows' z-scores, but the bags have their own mean and spread.
        centre, spread = location_and_scale(found.target)
        bag_centre, bag_spread = location_and_scale(own.target)
        return replace(own, values=(centre - bag_centre + spread * own.values) / bag_spread)

    def details(self, found: Predictions, level: float) -> dict[str, Any]:
        """The fields that a score and a probe share, apart from those of a threshold."""
        row = summarise(found.estimate(), level)
        return {key: value for key, value in row.items() if key != "chance"} | {
            "level": level,
            "by_class": found.by_class(row, level),
            "pool": self.pooling and self.pooling.pool,
            "row_count_alone": self.row_count_alone(found, level),
        }

    def row_count_alone(self, found: Predictions, level: float) -> ScoreRow | None:
        """See :attr:`Score.row_count_alone`."""
        pooling, target = self.pooling, found.target
        if pooling is None or pooling.pool != "max":
            return None
        counts = np.bincount(pooling.bag)[self.rows.position, None].astype(np.float64)
        if target.classes is None:
            sides = [target.values > np.median(target.values)]
        else:
            sides = list(response(target).T > 0)
        rows = [found.against_rest(side, counts, level) for side in sides]
        return max(rows, key=lambda row: row["low"] or 0.0)
