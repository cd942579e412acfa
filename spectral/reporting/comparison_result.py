"""The result of :func:`compare`: scores on shared folds, and their paired differences."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

from spectral.base.records import Record
from spectral.core.collapse_result import CollapseReport
from spectral.inference.estimates import (
    R_SQUARED,
    RATE,
    Estimate,
    ScoreRow,
    Undefined,
    in_words,
    summarise,
)
from spectral.inference.pooling import Pool
from spectral.inference.wording import all_named, beats_chance, listed, named, scored
from spectral.inputs.options import require_choice


class Question(NamedTuple):
    """What is scored, and the nuisance that it concerns, if it concerns just one."""

    kind: str
    nuisance: str | None = None


@dataclass(frozen=True, eq=False)
class Measure:
    """A score, with what a representation that knows nothing would get."""

    estimate: Estimate | Undefined
    chance: float
    row_count_alone: ScoreRow | None = None  # as for a :class:`Score`

    def row(self, level: float) -> ScoreRow:
        """As plain values."""
        row = summarise(self.estimate, level)
        row["chance"] = self.chance
        row["metric"] = "share" if row["metric"] == RATE else row["metric"]
        return row


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Record):
    """One representation's score less another's. Made by :meth:`EncoderComparison.difference`."""

    score: float | None
    """The first score less the second, or None if either is undefined."""
    low: float | None
    """The lower limit of the paired interval."""
    high: float | None
    """The upper limit."""
    reason: str | None
    """Why there is no difference, or None if there is one."""
    first: Any
    """The name of the first representation."""
    second: Any
    """The name of the second."""
    question: str
    """What was scored."""
    metric: str
    """"ROC AUC", "R²" or "share"."""
    level: float
    """The nominal coverage of the interval."""

    @property
    def in_words(self) -> str:
        """The difference with its interval."""
        if self.score is None:
            return f"undefined ({self.reason})"
        return f"{self.score:+z.3f} ({self.low:+z.3f} to {self.high:+z.3f})"

    def summary(self) -> dict[str, str]:
        return {
            f"{self.first} − {self.second}": self.in_words,
            "score": f"{self.question}, {self.metric}",
            "interval": f"{100 * self.level:g}%, paired",
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EncoderComparison(Record):
    """What :func:`compare` found. It holds no rows and no ids.

    The questions are "label", "within nuisance", "nuisance" (how well it is predicted, so lower is
    better), "transfer" (the label with each site held out) and "neighbours". With several
    nuisances, the last three are asked of each, as in "transfer: site".

    For "neighbours", each row is given the nearest row of each of the five nearest other groups, in
    the probes' units. Of those that share just one of its class and its site, the score is the
    share that match the class. It depends on the sample's make-up, so read it beside its
    ``chance``. Beyond 4,096 rows, that many are drawn from the groups in turn.
    """

    spectra: dict[Any, CollapseReport]
    """Each representation's report, with the first for its reference if the widths agree."""
    measures: dict[Any, dict[Question, Measure]]
    pool: Pool | None
    """How the label's predictions were pooled by group, or None."""
    names: dict[str, str]
    """What sentences call the label and each nuisance."""
    n_copies: int
    """The number of rows that repeat a row of another group, and were kept apart from it."""
    omitted: dict[str, str]
    """Each part that the sample could not support, and why."""
    level: float
    """The nominal coverage of each interval, taken alone."""
    seed: int
    """The source of the folds."""
    versions: dict[str, str]
    """The software that computed the numbers."""

    @property
    def _questions(self) -> dict[str, Question]:
        several = len(set(self.names) - {"label"}) > 1
        asked = next(iter(self.measures.values()))
        return {f"{q.kind}: {q.nuisance}" if several and q.nuisance else q.kind: q for q in asked}

    @property
    def scores(self) -> dict[Any, dict[str, ScoreRow]]:
        """For each representation and question: metric, chance, score, low, high and reason."""
        return {
            name: {key: own[question].row(self.level) for key, question in self._questions.items()}
            for name, own in self.measures.items()
        }

    @property
    def headings(self) -> dict[str, str]:
        """Each question in words."""
        label = self.names.get("label")
        fixed = listed(name for key, name in self.names.items() if key != "label")
        words = {
            "label": "{label}",
            "within nuisance": "{label}, with {fixed} held fixed",
            "nuisance": "{nuisance} (lower is better)",
            "transfer": "{label}, with {nuisance} held out",
            "neighbours": "neighbours match {label}, not {nuisance}",
        }
        first = next(iter(self.measures.values())).get(Question("label"))
        if first and first.estimate.metric == R_SQUARED:
            words["transfer"] += " (shifts not counted)"
        return {
            key: words[kind].format(label=label, fixed=fixed, nuisance=self.names.get(own or ""))
            for key, (kind, own) in self._questions.items()
        }

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each representation, in order, ready for ``pandas.DataFrame``.

        It has the name, the spectrum's size, shape and findings, and for each question the score
        with its limits, as in "label", "label low" and "label high".
        """
        rows = []
        for name, report in self.spectra.items():
            row = {"name": name, "n_features": report.spectrum.n_features, "rank": report.rank}
            for kind in ("entropy", "participation"):
                row[f"{kind}_rank"] = report.effective_ranks.get(kind)
            for key in ("total_variance", "relative_spread", "scale_ratio", "shape_change"):
                row[key] = getattr(report, key)
            row["findings"] = ", ".join(report.findings)
            for key, own in self.scores[name].items():
                row |= {key: own["score"], f"{key} low": own["low"], f"{key} high": own["high"]}
            rows.append(row)
        return rows

    def difference(self, first: Any, second: Any, question: str = "label") -> Difference:
        """The score of ``first`` less that of ``second``, with a paired interval.

        The interval stands alone. Choosing a pair because its difference looks large makes that
        interval miss more often: :attr:`behind` allows for it.
        """
        return self._difference(first, second, question, self.level)

    def _difference(self, first: Any, second: Any, question: str, level: float) -> Difference:
        for name in (first, second):
            if name not in self.measures:
                raise ValueError(f"{name!r} is none of the representations {list(self.measures)}.")
        if not self._questions:
            reasons = " ".join(self.omitted.values()) or "Give compare a label or a nuisance."
            raise ValueError(f"No score was computed, so there is no difference. {reasons}")
        require_choice(question, "question", self._questions)
        a, b = (self.measures[name][self._questions[question]] for name in (first, second))
        about = first, second, question, a.row(level)["metric"], level
        if isinstance(a.estimate, Estimate) and isinstance(b.estimate, Estimate):
            change, low, high = a.estimate.change_from(b.estimate, level)
            return Difference(change, low, high, None, *about)
        return Difference(
            None, None, None, a.row(level)["reason"] or b.row(level)["reason"], *about
        )

    @property
    def primary(self) -> str | None:
        """The question to choose by: "within nuisance" if it has scores, else "label" or None."""
        rows = self.scores.values()
        for question in filter(self._questions.__contains__, ("within nuisance", "label")):
            if all(own[question]["score"] is not None for own in rows):
                return question
        return None

    @property
    def leader(self) -> Any:
        """The representation with the highest ``primary`` score, or None without a label."""
        if (question := self.primary) is None:
            return None
        scores = {name: own[question]["score"] or 0.0 for name, own in self.scores.items()}
        return max(scores, key=scores.__getitem__)

    @property
    def behind(self) -> list[Any]:
        """The representations that are shown to trail the ``leader``, allowing for every pair."""
        if (question := self.primary) is None:
            return []
        leader, count = self.leader, len(self.measures)
        level = 1 - (1 - self.level) / (count * (count - 1) / 2)
        gaps = {name: self._difference(leader, name, question, level) for name in self.measures}
        return [name for name, gap in gaps.items() if gap.low is not None and gap.low > 0]

    @property
    def conclusions(self) -> tuple[str, ...]:
        """The outcome in plain sentences."""
        return (*self._on_choice(), *self._on_spectra())

    def _on_choice(self) -> list[str]:
        if (question := self.primary) is None:
            return []
        leader, behind, subject = self.leader, self.behind, named(self.names["label"])
        fixed = all_named(name for key, name in self.names.items() if key != "label")
        if question == "within nuisance":
            subject += f" with {fixed} held fixed"
        measure, count = self.measures[leader][self._questions[question]], len(self.measures)
        row = measure.row(self.level)
        level = [name for name in self.measures if name != leader and name not in behind]
        text = [f"{_quoted([leader])} scores highest for {subject}: {scored(row)}."]
        if not beats_chance(row):
            text[0] += " Even that is within chance."
        elif not beats_chance(measure.row(1 - (1 - self.level) / count)):
            text[0] += f" As the highest of {count}, even that is within chance."
        if question == "label" and "within nuisance" in self._questions:
            text.append(
                f"In this sample {subject} is inseparable from {fixed}, which may be all that "
                "these scores reward."
            )
        if measure.row_count_alone and beats_chance(measure.row_count_alone):
            text.append(
                f"A group's number of rows alone gets {scored(measure.row_count_alone)}, which "
                'lifts a maximum even of noise. Compare them with pool="mean".'
            )
        if behind:
            text.append(f"It is ahead of {_quoted(behind)} by more than chance explains.")
        if level:
            gaps = (self.difference(leader, name, question) for name in level)
            most = max(gap.high or 0.0 for gap in gaps)
            text.append(
                f"Its lead over {_quoted(level)} is within chance, and could be as much as "
                f"{most:.2f}."
            )
        return text

    def _on_spectra(self) -> list[str]:
        ranks = {name: own.effective_ranks.get("entropy") for name, own in self.spectra.items()}
        varied = [f"{rank:.1f} for {_quoted([name])}" for name, rank in ranks.items() if rank]
        text = [f"The entropy rank is {listed(varied)}."] if varied else []
        for finding in _SIGNS_OF_COLLAPSE:
            if seen := [name for name, own in self.spectra.items() if finding in own.findings]:
                text.append(f"{finding.capitalize()}: {_quoted(seen)}.")
        return text

    def to_html(
        self, path: str | PathLike[str], title: str = "Comparison of representations"
    ) -> None:
        """Write one self-contained page, as :meth:`Audit.to_html` does."""
        from spectral.reporting.page import write_page

        write_page(path, "comparison", title=title, found=self)

    def summary(self) -> dict[str, str]:
        rows = {"conclusion": " ".join(self.conclusions)}
        scores = self.scores
        for question, heading in self.headings.items():
            each = [f"{name} {in_words(own[question])}" for name, own in scores.items()]
            if self._questions[question].kind == "neighbours":
                chances = (f"{own[question]['chance']:.2f}" for own in scores.values())
                each.append(f"chance {', '.join(chances)}")
            rows[heading] = "; ".join(each)
        rows |= {f"omitted: {name}": reason for name, reason in self.omitted.items()}
        pooled = f", groups scored by their {self.pool}" if self.pool else ""
        if self.headings:
            rows["conventions"] = f"shared folds{pooled}, {100 * self.level:g}% intervals"
        return rows


_SIGNS_OF_COLLAPSE = (
    "complete collapse",
    "nearly equal rows",
    "narrow spectrum",
    "uniform shrinkage",
)


def _quoted(names: list[Any]) -> str:
    return listed(f'"{name}"' for name in names)
