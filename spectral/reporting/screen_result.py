"""What a screen found, by row number and column name."""

from collections.abc import Iterable
from dataclasses import dataclass

from spectral.base.records import Record, counted, leading
from spectral.base.types import Array, Indices
from spectral.engine.matrix import ColumnNames


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Record):
    """Rows and columns to look at before trusting an analysis. Made by :func:`screen`.

    Rows are counted from 0, and a column is known by its name or else its position.
    """

    duplicates: Indices
    """Pairs of rows in different groups that are copies or near copies, of shape (m, 2), with the
    earlier row first. Of more than eight equal rows, each is paired with only one other."""
    is_exact: Array
    """For each pair, whether its rows are equal."""
    conflicts: Indices
    """Pairs of rows that should share a label and do not: duplicates, equal rows of one group, and,
    where nearly every group has one label, a group's odd rows beside one of its usual ones."""
    outliers: Indices
    """The rows that lie far from the rest, or hold one value throughout."""
    dominant_columns: dict[str | int, float]
    """The columns that dominate the variance, with their shares, as in :class:`CollapseReport`."""
    constant_columns: ColumnNames
    """The columns that vary by no more than their rounding."""
    identical_columns: tuple[ColumnNames, ...]
    """Each set of columns that vary, and are equal in every row."""
    n_rows: int
    """The number of rows of positive weight."""
    n_groups: int | None
    """The number of groups, or None if every row was taken for its own."""
    has_label: bool
    """Whether a label was given. Without one, no conflicts were looked for."""

    @property
    def findings(self) -> dict[str, str]:
        """A sentence for each kind of thing that was seen, under a short heading."""
        found, exact = {}, int(self.is_exact.sum())
        if count := len(self.duplicates):
            where = "" if self.n_groups is None else " in different groups"
            found["duplicates"] = (
                f"{counted(count, 'pair')} of rows{where} ({exact} equal, {count - exact} nearly "
                f"equal): {_pairs(self.duplicates)}."
            )
        if count := len(self.conflicts):
            found["conflicting labels"] = (
                f"{counted(count, 'pair')} of rows that should share a label: "
                f"{_pairs(self.conflicts)}."
            )
        if count := len(self.outliers):
            found["outlying rows"] = f"{counted(count, 'row')}: {leading(self.outliers, 'd')}."
        if shares := self.dominant_columns:
            each = (f"{name!r} ({min(share, 0.99):.0%})" for name, share in shares.items())
            found["dominant columns"] = f"Most of the variance lies in {leading(each, '')}."
        if columns := self.constant_columns:
            found["constant columns"] = f"{counted(len(columns), 'column')}: {_names(columns)}."
        if sets := self.identical_columns:
            each = (
                " = ".join(map(repr, names[:3])) + " = ..." * (len(names) > 3) for names in sets
            )
            found["identical columns"] = f"{counted(len(sets), 'set')}: {leading(each, '')}."
        return {heading: text.replace("....", "...") for heading, text in found.items()}

    def summary(self) -> dict[str, str]:
        groups = "" if self.n_groups is None else f" in {self.n_groups} groups"
        conflicts = "conflicting labels, " if self.has_label else ""
        nothing = {"findings": f"no duplicates, {conflicts}outlying rows or odd columns"}
        return {"data": f"{self.n_rows} rows{groups}, counted from 0"} | (self.findings or nothing)


def _pairs(pairs: Indices) -> str:
    return leading((f"{first} and {second}" for first, second in pairs[:4]), "", 3)


def _names(columns: Iterable[str | int]) -> str:
    return leading(map(repr, columns), "")
