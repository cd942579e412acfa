"""What a notebook's source says: its markers, results, exercises and figures."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from spectral.exact.derivation import Reach

ROOT = Path(__file__).resolve().parents[2]

MARKER = re.compile(
    r"<!--(=|holds|assumes|given|cited|argued)((?:(?!-->).)*)-->(.*?)<!--/-->", re.DOTALL
)
FORMULA = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)
RESULT_KINDS = ("theorem", "lemma", "proposition", "corollary")


@dataclass(frozen=True)
class Directive:
    """A fenced MyST directive."""

    name: str
    title: str
    body: str

    @property
    def label(self) -> str:
        found = re.search(r"^:label: *(\S+)", self.body, re.MULTILINE)
        return found[1] if found else ""

    @property
    def check_line(self) -> str:
        """What a result says of its machine check."""
        found = re.search(r"\*Machine check: (.*?)\.\*", self.body, re.DOTALL)
        return " ".join(found[1].split()) if found else ""

    @property
    def statement(self) -> str:
        """The body, without its options and the line about its machine check."""
        return re.sub(r"(?m)^:\w+:.*|(?s:\*Machine check: .*?\.\*)", "", self.body)

    @property
    def reaches(self) -> list[str]:
        return [reach for reach in get_args(Reach) if reach in self.check_line]


def read(path: Path) -> Any:
    """The notebook at ``path``."""
    import nbformat  # takes a second, and every kernel loads this module

    return nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]


def chapters() -> list[Path]:
    """The numbered chapters, in order."""
    return sorted(ROOT.glob("book/*/[0-9][0-9]-*.ipynb"), key=lambda path: path.name)


def pages(pattern: str) -> list[Path]:
    """The sources of the site's pages that match ``pattern``. Course material is not one."""
    found = sorted(ROOT.glob(f"book/*/{pattern}"))
    return [p for p in found if p.parent.name != "course" and ".slides" not in p.suffixes]


def figure(cell: Any) -> tuple[str, str]:
    """The caption and alt text of a code cell, or empty strings."""
    options = cell.metadata.get("mystnb", {})
    return options.get("figure", {}).get("caption", ""), options.get("image", {}).get("alt", "")


def prose(cell: Any) -> str:
    """The text that a reader sees with this cell: its Markdown, or its caption and alt text."""
    return str(cell.source) if cell.cell_type == "markdown" else "\n\n".join(figure(cell))


def tags(cell: Any) -> list[str]:
    """The tags of a cell."""
    return list(cell.metadata.get("tags", []))


def formulas(text: str) -> list[str]:
    """The LaTeX of each formula in ``text``, inline or displayed."""
    return [display or inline for display, inline in FORMULA.findall(text)]


def directives(text: str) -> list[Directive]:
    """The directives in ``text``, each followed by those nested in it."""
    pattern = r"^(`{3,}|:{3,})\{([\w:-]+)\}[ ]*([^\n]*)\n(.*?)^\1[ ]*$"
    found = []
    for _, name, title, body in re.findall(pattern, text, re.DOTALL | re.MULTILINE):
        found += [Directive(name, title, body), *directives(body)]
    return found


def all_directives(notebook: Any) -> list[Directive]:
    """The directives of a whole notebook, in order."""
    return [directive for cell in notebook.cells for directive in directives(prose(cell))]


def results(notebook: Any) -> list[Directive]:
    """Theorems, lemmas, propositions and corollaries."""
    return [result for cell in notebook.cells for result in results_in(cell)]


def results_in(cell: Any) -> list[Directive]:
    """The results that one cell states."""
    return [d for d in directives(prose(cell)) if d.name.removeprefix("prf:") in RESULT_KINDS]


def stating(cell: Any, marker: re.Match[str]) -> str:
    """The label of the result whose statement holds this marker of ``cell``, or nothing."""
    for result in results_in(cell):
        if 0 <= marker.start() - prose(cell).index(result.body) < len(result.body):
            return result.label
    return ""


def has_proof(notebook: Any, result: Directive) -> bool:
    """Whether a proof is the next formal block after ``result``."""
    formal = [d for d in all_directives(notebook) if d.name.startswith("prf:")]
    return [d.name for d in formal[formal.index(result) + 1 :]][:1] == ["prf:proof"]
