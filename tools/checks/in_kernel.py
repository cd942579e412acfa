"""The checks that run inside a notebook's kernel, between its cells."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from numbers import Integral
from pathlib import Path
from typing import Any

import sympy as sp

from spectral import exact
from tools.checks import chapter, slides
from tools.checks.falsehoods import trials
from tools.checks.formula_parser import Scope
from tools.checks.formulas import check_formulas

__all__ = [
    "check_deck",
    "check_prose",
    "check_reach",
    "check_statement",
    "check_value",
    "falsify_statement",
    "fill_in_deck",
    "forget_proofs",
    "remember",
    "require_proof",
    "start",
]

_proved: list[exact.Derivation] = []
_stated: defaultdict[str, set[str]] = defaultdict(set)
_names_at: dict[str, dict[str, Any]] = {}


def start() -> None:
    """Record each proof of the notebook's that succeeds."""
    prove = exact.prove

    def recorded(lhs: Any, rhs: Any, given: Any = ()) -> exact.Derivation:
        _proved.append(prove(lhs, rhs, given))
        return _proved[-1]

    exact.prove = recorded


def forget_proofs() -> None:
    _proved.clear()


def require_proof(labels: list[str]) -> None:
    """The cell that just ran is tagged as the exact check of these results."""
    assert _proved, f"The cell tagged as the SymPy check of {labels} proves nothing."


def check_prose(text: str, scopes: Scope | list[Scope]) -> None:
    """Check formulas outside the statements. A returned value would count as an output."""
    check_formulas(text, scopes)


def check_statement(text: str, scopes: Scope | list[Scope], label: str) -> None:
    """Check formulas in the statement of a result, and record how far each check reached."""
    _stated[label].update(check_formulas(text, scopes))


def falsify_statement(text: str, scopes: Scope | list[Scope], label: str) -> None:
    """Check the formulas, then print what becomes of each false version of them, as JSON."""
    check_statement(text, scopes, label)
    print(json.dumps({label: trials(text, scopes if isinstance(scopes, list) else [scopes])}))


def check_reach(label: str, claimed: list[str]) -> None:
    """A result names the reaches of its own formulas: none that they lack, and the weakest too."""
    assert set(claimed) == _stated[label], (
        f"{label} claims the reach {claimed}, but its formulas reached {sorted(_stated[label])}."
    )


def as_prose(value: Any) -> str:
    """How a value is written in the text."""
    if isinstance(value, str | Integral):
        return str(value)
    if isinstance(value, sp.Rational):
        return f"${value}$"
    if isinstance(value, sp.Basic | sp.MatrixBase):
        return f"${sp.latex(value, mat_delim='(')}$"
    raise TypeError(f"Format the {type(value).__name__} in the marker, as in f'{{x:.3f}}'.")


def check_value(text: str, value: Any) -> None:
    """The text must be the value. A lone "?" asks for the value to be written in."""
    expected = as_prose(value)
    assert text != "?", f"fill in: {expected}"
    same = text.replace("−", "-").strip("$").split() == expected.strip("$").split()
    assert same, f"The prose says {text!r}, but the value is {expected!r}."


def remember(label: str, names: dict[str, Any]) -> None:
    """Keep what the notebook's names mean at ``label``, for a slide that is set there."""
    _names_at[label] = dict(names)


def check_deck(path: str, names: dict[str, Any], fill: bool = False) -> None:
    """Run the code and check the markers of every slide, and then report all that failed."""
    file = Path(path)
    problems: list[str] = []
    for slide in slides.read(file):
        with _noting(problems, f"{slide}, its code"), redirect_stdout(StringIO()):
            names.update(_names_at[slide.at] if slide.at else {})
            exec(slide.code, names)
        for marker in chapter.MARKER.finditer(slide.prose):
            kind, expression, text = marker.groups()
            if kind not in ("=", "holds"):
                continue
            with _noting(problems, f"{slide}, {' '.join(marker[0].split())[:100]}"):
                value = eval(f"({expression.strip() or '{}'})", names)
                if kind == "holds":
                    check_prose(text, value)
                elif fill and text == "?":
                    filled = marker[0].replace("-->?<!--", f"-->{as_prose(value)}<!--")
                    file.write_text(file.read_text("utf-8").replace(marker[0], filled, 1), "utf-8")
                else:
                    check_value(text, value)
    assert not problems, "\n".join([file.name, *problems])


def fill_in_deck(path: str, names: dict[str, Any]) -> None:
    """Check a deck, and write in the value of each marker whose text is "?"."""
    check_deck(path, names, fill=True)


@contextmanager
def _noting(problems: list[str], where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        problems.append(f"{where}\n    {type(error).__name__}: {error}")
