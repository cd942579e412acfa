"""Every ordinary form of input gives the same answer; bad input names its cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import spectral

A = np.random.default_rng(0).integers(-9, 10, (6, 3)).astype(float)
IDS = ["p", "p", "p", "q", "q", "r"]


def spoiled(value, shape=(6, 3)):
    matrix = np.random.default_rng(0).standard_normal(shape)
    matrix[4, 2] = matrix[5, 0] = value
    return matrix


@pytest.mark.parametrize(
    "form",
    [
        A.tolist(),
        np.asfortranarray(A),
        np.repeat(A, 2, axis=1)[:, ::2],
        A.astype(np.longdouble),
        A.astype(object),
        np.ma.masked_invalid(A),
        pd.DataFrame(A),
        pd.DataFrame(A).convert_dtypes(),
        pd.DataFrame(A).astype({0: "float16", 1: "int8"}),
        pd.DataFrame(A).astype(object),
    ],
)
def test_forms_of_matrix(form):
    assert_allclose(spectral.spectrum(form).variances, np.linalg.eigvalsh(np.cov(A.T))[::-1])


@pytest.mark.parametrize(
    "groups",
    [
        np.array(IDS),
        np.array(IDS, dtype="S"),
        np.array(IDS, dtype="T"),
        np.array(IDS)[:, None],
        pd.Series(IDS),
        pd.Series(IDS, dtype=pd.CategoricalDtype(["unused", "r", "q", "p"])),
        [7.0, 7.0, 7.0, -1.0, -1.0, 2.5],
        [1, 1, 1, "x", "x", 2],
        np.array([1, 1, 1, 2, 2, 3], dtype="datetime64[D]"),
    ],
)
def test_forms_of_groups(groups):
    covariance = np.cov(A.T, aweights=[1 / 3] * 3 + [1 / 2] * 2 + [1], ddof=0) * 3 / (3 - 1)
    s = spectral.spectrum(A, groups=groups)
    assert_allclose(s.variances, np.linalg.eigvalsh(covariance)[::-1])


@pytest.mark.parametrize("shape", [(6, 3), (6000, 40), (150, 900)])
def test_input_is_not_changed(shape):
    matrix, weights = spoiled(1.0, shape), np.arange(shape[0], dtype=float)
    spectral.spectrum(matrix, weights=weights, scale=True).reconstruct(matrix, 1)
    assert_array_equal(matrix, spoiled(1.0, shape))
    assert_array_equal(weights, np.arange(shape[0]))
    assert matrix.flags.writeable and weights.flags.writeable


@pytest.mark.parametrize("shape", [(6, 3), (6000, 40), (150, 900)])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    "call",
    [
        spectral.spectrum,
        lambda M: spectral.spectrum(M, scale=True),
        lambda M: spectral.spectrum(M, weights=np.arange(len(M))),
        spectral.svd,
        lambda M: spectral.Accumulator().update(M),
        lambda M: spectral.project(M, np.ones(M.shape[1])),
    ],
)
def test_non_finite_entries_are_located(shape, value, call):
    with pytest.raises(ValueError, match="row 4, column 2"):
        call(spoiled(value, shape))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ma.masked_invalid(spoiled(np.nan)), "masked entry at row 4, column 2"),
        (pd.DataFrame(spoiled(np.nan)).convert_dtypes(), "NaN at row 4, column 2"),
        ([[1, None], [2, 3]], "NaN at row 0, column 1"),
        (A[:1], "at least 2 rows"),
        (A[:, :0], "one column"),
        (A[0], "two dimensions"),
        (A[None], "two dimensions"),
        ([[1, 2], [3]], "unequal length"),
        (A + 1j, "complex"),
        (sparse.csr_array(A), "sparse"),
        (A.astype(str), "text"),
        (pd.DataFrame(A).assign(site=["1", "2", "3"] * 2), "column 'site'"),
        (pd.DataFrame(A, columns=["a", "b", "a"]), "two columns named 'a'"),
        (np.array([[2**60], [2**60 + 1]]), "Subtract an offset"),
        (np.array([[1.7e308], [-1.7e308]]), "overflow"),
        (np.broadcast_to(np.float32(1), (10**7, 2 * 10**5)), "GB of memory"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises((ValueError, TypeError), match=message):
        spectral.spectrum(matrix)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": IDS[1:]}, "groups must have one entry for each of the 6 rows"),
        ({"groups": ["p"] * 6}, "at least two groups"),
        ({"groups": IDS, "weights": [1, 1, 1, 0, 0, 0]}, "at least two groups"),
        *[({"groups": [*IDS[:5], gap]}, "missing at row 5") for gap in (None, np.nan, " ", pd.NA)],
        ({"groups": [1, 1, np.nan, 2, 2, 2]}, "missing at row 2"),
        *[({"groups": [*IDS[:5], typo]}, "differ only in case") for typo in ("P", "q ", "ｑ")],
        ({"groups": [1, "1", 2, 2, 3, 3]}, "differ only in case"),
        ({"weights": [1, 1, -1, 1, 1, 1]}, "row 2 has -1"),
        ({"weights": [1, np.nan, 1, 1, 1, 1]}, "row 1 has nan"),
        ({"weights": [1, 0, 0, 0, 0, 0]}, "at least two rows"),
        ({"weights": "patients"}, "'rows'"),
        ({"weights": "groups"}, "needs groups"),
        ({"k": 0}, "from 1 to 3"),
        ({"k": 4}, "from 1 to 3"),
        ({"k": 0.9}, "whole number"),
        ({"scale": "no"}, "True or False"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        spectral.spectrum(A, **options)


@pytest.mark.parametrize("name", ["groups", "weights"])
def test_a_shuffled_index_is_refused(name):
    with pytest.raises(ValueError, match=f"indexes of A and {name} disagree"):
        spectral.spectrum(pd.DataFrame(A), **{name: pd.Series([1, 1, 1, 2, 2, 3])[::-1]})


@pytest.mark.parametrize("names", [[0, 1, 2], [30, 10, 20], ["a", "b", "c"]])
def test_columns_are_matched_by_name(names):
    frame = pd.DataFrame(A, columns=names)
    s = spectral.spectrum(frame)
    assert_allclose(s.scores(frame[names[::-1]]), s.scores(A))
    assert_allclose(s.scores(frame[names[::-1]].iloc[0]), s.scores(A)[0])
    with pytest.raises(ValueError, match=r"missing .* unexpected \['z'\]"):
        s.scores(frame.rename(columns={names[0]: "z"}))
    with pytest.raises(ValueError, match="2 columns where 3"):
        s.scores(A[:, :2])


def test_a_frame_remembers_the_precision_of_each_column():
    x = np.random.default_rng(0).standard_normal(50)
    assert spectral.spectrum(pd.DataFrame({"x": x, "copy": x.astype(np.float32)})).rank == 1


def test_column_names_stay_text_in_html():
    s = spectral.spectrum(pd.DataFrame({"<b>": [1, 1, 1], "x": [1, 2, 4]}), scale=True)
    assert "&lt;b&gt;" in s._repr_html_() and "<b>" not in s._repr_html_()


def test_long_integers_beside_a_float_column_are_not_rounded():
    with pytest.raises(ValueError, match=r"column 't' of A has integers beyond 2\*\*53"):
        spectral.spectrum(pd.DataFrame({"t": 2**60 + np.arange(6), "x": A[:, 0]}))


def test_long_ids_in_a_list_stay_distinct():
    assert spectral.spectrum(A, groups=[5, *range(2**63, 2**63 + 5)]).n_groups == 6


@pytest.mark.parametrize("spell", [str, "patient {}".format])
@pytest.mark.parametrize("container", [list, np.array])
def test_ids_read_as_text_deal_the_same_folds(spell, container):
    rows, ids = np.random.default_rng(0).standard_normal((60, 3)), np.arange(60) // 2
    as_text = spectral.probe(rows, ids % 2, groups=container([spell(i) for i in ids]))
    assert_array_equal(as_text.fold, spectral.probe(rows, ids % 2, groups=ids).fold)
