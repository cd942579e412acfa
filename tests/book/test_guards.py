"""Each guard sees a planted fault. The notebooks here really run, under the real plugin."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.checks import chapter, source_rules
from tools.checks.execute import execute

SETUP = """import sympy as sp
import spectral
from spectral import exact
n, d = sp.symbols("n d", positive=True, integer=True)
X = sp.MatrixSymbol("X", n, d)
s = spectral.spectrum([[2, 1], [2, -1], [-2, 1], [-2, -1]])
print(s.variances.round(2))"""

PROSE = r"""The first variance is <!--= f"{s.variances[0]:.2f}" -->5.33<!--/-->.

```{prf:lemma} Symmetry
:label: lem-symmetry
The scatter matrix is symmetric. So <!--holds {"X": X}-->$(X^\top X)^\top = X^\top X$<!--/-->.

*Machine check: every size.*
```

```{prf:proof}
<!--holds {"X": X}-->
$$
(X^\top X)^\top = X^\top (X^\top)^\top = X^\top X
$$
<!--/-->
```

```{exercise} Warm-up: the other order
Show the same for the rows.
```"""

DEFINITION = "```{prf:definition} Sum\n$$a = b + c$$\n```\n\nThe first"


def sound_notebook():
    return new_notebook(
        cells=[
            new_code_cell(SETUP),
            new_markdown_cell(PROSE),
            new_code_cell(
                "exact.prove((X.T * X).T, X.T * X)", metadata={"tags": ["exact:lem-symmetry"]}
            ),
            new_code_cell("assert s.rank == 2", metadata={"tags": ["numeric:lem-symmetry"]}),
        ]
    )


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "chapter.ipynb"
    nbformat.write(sound_notebook(), path)
    assert execute(path) == []
    return path


@pytest.fixture
def notebook(executed):
    return chapter.read(executed)


@pytest.fixture
def failures(pytester, monkeypatch):
    def run(notebook):
        nbformat.write(notebook, pytester.path / "chapter.ipynb")
        monkeypatch.setenv("PYTHONPATH", str(chapter.ROOT), prepend=":")
        result = pytester.runpytest_subprocess("-p", "tools.checks.notebook_plugin", "-rf")
        assert result.parseoutcomes()["passed"] > 0
        return {
            line.split("::")[1].split(" - ")[0]
            for line in result.outlines
            if line.startswith("FAILED")
        }

    return run


def edit(cell, old, new):
    assert old in cell.source
    cell.source = cell.source.replace(old, new)


def test_a_sound_notebook_passes(notebook, failures):
    assert failures(notebook) == set()


def test_each_fault_fails_its_own_check(notebook, failures):
    notebook.cells[0].outputs[0].text = "[4. 1.]\n"
    edit(notebook.cells[1], "5.33", "5.34")
    edit(notebook.cells[1], r"X^\top (X^\top)^\top", r"2 X^\top X")
    edit(notebook.cells[1], "every size", "this instance")
    refused = "try:\n    exact.prove(X, 2 * X)\nexcept exact.NotProved:\n    pass"
    notebook.cells[2].update(source=refused, outputs=[])
    notebook.cells[3].execution_count = None
    expected = {
        "proofs in cell 2",
        "Cell 0",
        "prose 1.0",
        "prose 1.2",
        "reach of lem-symmetry",
        "source rules",
    }
    assert failures(notebook) == expected


def test_a_package_bug_is_caught_after_re_execution(notebook, failures, tmp_path):
    bug = "from spectral.inputs.sample import Sample\n"
    bug += "Sample.divisor = property(lambda self: float(self.n_rows))"
    edit(notebook.cells[0], "s = spectral", f"{bug}\ns = spectral")
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    assert "'5.33', but the value is '4.00'" in execute(tmp_path / "chapter.ipynb")[0]
    rerun = chapter.read(tmp_path / "chapter.ipynb")
    assert rerun.cells[0].outputs[0].text == "[4. 1.]\n"
    assert failures(rerun) == {"prose 1.0"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda cells: edit(cells[1], "The scatter", "At 0.8 the scatter"), "unmarked number 0.8"),
        (lambda cells: edit(cells[1], "The scatter", "For 80% the"), "unmarked number 80%"),
        (lambda cells: edit(cells[1], "The scatter", "If $x=1.5$ the"), "unmarked number 1.5"),
        (lambda cells: edit(cells[1], "symmetric.", "\n$$a = b$$"), "unchecked display"),
        (lambda cells: edit(cells[1], "The first", DEFINITION), "unchecked display"),
        (lambda cells: edit(cells[1], "The first", "Of 40 rows, the first"), "has the 40"),
        (lambda cells: edit(cells[1], " first", " <!--given-->0.4<!--/-->"), "has the 0.4"),
        (lambda cells: edit(cells[1], "variance is ", "variance is\n"), "starts a line"),
        (lambda cells: edit(cells[1], "variance is ", "variance is $x = "), "inside a formula"),
        (lambda cells: edit(cells[1], "5.33<!--/-->", "5.33"), "not closed"),
        (lambda cells: edit(cells[1], "<!--holds", "<!--hold"), "malformed marker"),
        (lambda cells: cells[0].update(execution_count=None), "unrun cell"),
        (lambda cells: edit(cells[0], "print", "# NBVAL_IGNORE_OUTPUT\nprint"), "exempted"),
        (lambda cells: cells.pop(2), "no SymPy check"),
        (lambda cells: cells.pop(3), "no numerical check"),
        (lambda cells: edit(cells[3], "s.rank == 2", "True"), "no numerical check"),
        (lambda cells: edit(cells[1], "prf:proof", "note"), "neither a proof nor a citation"),
        (lambda cells: edit(cells[1], "every size", "yes"), "does not state the reach"),
    ],
)
def test_faults_in_the_source(notebook, fault, message):
    fault(notebook.cells)
    assert any(message in problem for problem in source_rules.problems(notebook))


def test_a_number_needs_code_nearby_unless_no_code_uses_it(notebook):
    edit(notebook.cells[1], "first", "1,200 rows of <!--given only here-->768<!--/--> features'")
    notebook.cells.append(new_code_cell("rows = 1_200", execution_count=4))
    assert source_rules.problems(notebook) == []
    notebook.cells.insert(2, new_markdown_cell("Now the code is one cell further off."))
    assert len(source_rules.problems(notebook)) == 1


def test_only_a_question_mark_is_filled_in(notebook, tmp_path):
    edit(notebook.cells[1], "5.33", "?")
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    assert execute(tmp_path / "chapter.ipynb") == []
    assert chapter.read(tmp_path / "chapter.ipynb").cells[1].source == PROSE
