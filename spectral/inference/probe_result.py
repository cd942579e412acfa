"""The result of a probe."""

from dataclasses import dataclass
from typing import Any

from spectral.base.types import Array, Floats, Indices
from spectral.inference.association import Association
from spectral.inference.estimates import ScoreRow, in_words
from spectral.inference.final_result import FinalProbe
from spectral.inference.score_result import Scored
from spectral.inputs.sample import WEIGHTING_IN_WORDS
from spectral.inputs.targets import TargetType


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Probe(Scored):
    """A cross-validated score. It is None, with its limits, if no comparable rows differ."""

    model: str
    """"ridge", "logistic" or "nonlinear"."""
    target_type: TargetType
    """How the target was read."""
    classes: Array | None
    """The classes, sorted with "c2" before "c10", or None for a continuous target."""
    table: list[dict[str, Any]]
    """For each fold of the first dealing, or each held-out site: part, n_groups, score, low, high
    and, where those are None, the reason. A site also has its shift: the mean prediction less the
    mean of ``y`` (as 0 or 1, for the class where that is largest)."""
    held_out_sites: bool
    """Whether the parts are sites."""
    with_shifts: ScoreRow | None
    """For a quantity at held-out sites, the plain R² of the predictions, about the mean of all the
    rows and with nothing held fixed. It counts each site's shift as error; ``score`` does not."""
    unlearned: list[tuple[Any, Any]]
    """Each (part, class) whose rows are left out of the scores, since the probe for that part had
    no row of the class to learn from."""
    fold: Indices
    """The entry of ``table`` in which each row was first tested; −1 for a row left out."""
    predictions: Floats
    """Each row's first held-out prediction, or NaN: shape (n,) for a number or the second of
    two classes, else (n, classes); log-odds for a logistic probe. Folds differ in scale."""
    final: FinalProbe | None
    """The probe refitted on all the rows, with the median of the chosen penalties, for predicting
    new ones. In an audit only the label's probe has one."""
    penalties: Floats
    """The penalty that tuning chose for each part, for the columns times ``stretch``."""
    stretch: Floats
    """What each column was multiplied by. It is 1 throughout if ``penalties`` were given, or if no
    column's standard deviation is below half their root mean square."""
    repeats: int
    """How often the groups were dealt into folds."""
    p_above_chance: float | None
    """The one-sided p-value against held-out predictions that do not rise with the target."""
    null_scores: Floats
    """The score under each permutation of labels between groups."""
    association: Association | None
    """The test of association, in an audit or with ``within``."""
    n_copies: int
    """The number of rows that repeat a row of another group, and were kept apart from it."""

    @property
    def n_folds(self) -> int:
        """The number of folds or held-out sites."""
        return len(self.table)

    @property
    def p_value(self) -> float | None:
        """(1 + permutations that score as well)/(1 + permutations). Without any, it is the p-value
        of ``association``, or None."""
        if self.association is not None:
            return self.association.p_value
        if self.score is None or not len(self.null_scores):
            return None
        as_good = int((self.null_scores >= self.score - 1e-12).sum())
        return (1 + as_good) / (1 + len(self.null_scores))

    @property
    def unlearned_in_words(self) -> str:
        """``unlearned`` as text."""
        where = "at site" if self.held_out_sites else "in fold"
        return ", ".join(f"class {label} {where} {part}" for part, label in self.unlearned)

    def summary(self) -> dict[str, str]:
        rows = self._leading_lines()
        if self.with_shifts:
            score = rows[self.metric]
            rows[self.metric] = f"{score} within sites; {in_words(self.with_shifts)} with shifts"
        rows |= {
            "model": self.model,
            "target": "continuous" if self.classes is None else f"{len(self.classes)} categories",
            "data": self._data,
            "held out": f"{self.n_folds} {'sites' if self.held_out_sites else 'folds'} in turn",
            "weights": WEIGHTING_IN_WORDS[self.weighting],
        }
        if self.repeats > 1:
            rows["held out"] += f", dealt {self.repeats} times"
        if self.within:
            rows["held fixed"] = ", ".join(self.within)
        if self.n_copies:
            rows["copies"] = f"{self.n_copies} of another group's rows, kept with the original"
        if self.unlearned:
            rows["not scored"] = f"absent from training: {self.unlearned_in_words}"
        if self.association is not None:
            rows["association"] = f"p = {self.association.p_value:.3g}"
        elif self.p_value is not None:
            rows["null"] = f"p = {self.p_value:.3g} from {len(self.null_scores)} permutations"
        sites = self.table if self.held_out_sites else []
        rows |= {
            f"site {row['part']}": f"{in_words(row)}, shift {row['shift']:+z.2g}" for row in sites
        }
        return rows | self._detail_lines("log-odds " if self.model == "logistic" else "")
