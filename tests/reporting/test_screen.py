"""The screen finds what was planted, and nothing in clean data."""

import numpy as np
import pandas as pd
import pytest

import spectral
from benchmarks.measure import extra_memory
from spectral.engine import neighbours

C = spectral.datasets.ultrasound_cohort(n_patients=60, n_features=24)


def planted(A, groups, count, noise, seed=0):
    rng, A = np.random.default_rng(seed), np.array(A, np.float64)
    first, second = np.sort(rng.choice(len(A), (count, 2), replace=False)).T
    A[second] = A[first] + noise * A.std(axis=0) * rng.standard_normal((count, A.shape[1]))
    is_across = groups[first] != groups[second]
    return A, sorted(np.c_[first, second][is_across].tolist())


@pytest.mark.parametrize("noise", [0, 1e-6, 0.03])
def test_copies_are_found_in_any_units(noise):
    A, pairs = planted(C.embeddings, C.patient, 12, noise)
    for scale in (1, 1e150, np.geomspace(1e-6, 1e6, 24)):
        seen = spectral.screen(A * scale, groups=C.patient)
        assert seen.duplicates.tolist() == pairs and set(seen.is_exact) == {noise == 0}


def test_a_whole_patient_entered_again_is_found_and_kept_out_of_the_test():
    again = np.isin(C.patient, np.arange(0, 60, 2))
    noise = 0.01 * np.random.default_rng(0).standard_normal(C.embeddings[again].shape)
    A, patient = (
        np.r_[C.embeddings, C.embeddings[again] + noise],
        np.r_[C.patient, 60 + C.patient[again]],
    )
    found = spectral.audit(A, groups=patient, label=np.r_[C.label, C.label[again]])
    first, second = found.screen.duplicates.T
    assert first.tolist() == np.flatnonzero(again).tolist() and found.n_copies == again.sum()
    assert (found.probes["label"].fold[first] == found.probes["label"].fold[second]).all()
    assert "exact or near copies" in found.may_conclude[0]


def test_a_training_set_and_a_test_set_may_be_the_groups():
    split = C.patient % 2
    A, pairs = planted(C.embeddings, split, 12, 0.01)
    assert spectral.screen(A, groups=split).duplicates.tolist() == pairs


@pytest.mark.parametrize("d", [1, 2, 4, 12, 200])
@pytest.mark.parametrize("within", [0.01, 1])
def test_clean_data_has_no_findings(d, within):
    rng, patient = np.random.default_rng(d), np.repeat(np.arange(80), 4)
    A = rng.standard_normal((80, d))[patient] + within * rng.standard_normal((320, d))
    assert spectral.screen(A, groups=patient, label=patient % 2).findings == {}


def test_labels_are_said_to_agree_only_if_there_are_any():
    for label in (None, C.label):
        said = spectral.screen(C.embeddings, groups=C.patient, label=label).summary()["findings"]
        assert said.startswith("no duplicates") and ("conflicting" in said) == (label is not None)


def test_discrete_features_repeat_by_chance():
    assert spectral.screen(np.random.default_rng(0).random((500, 8)) < 0.3).findings == {}


def test_a_blank_frame_that_many_hold_makes_few_pairs():
    A = C.embeddings.copy()
    A[::10] = 0
    seen, blank = spectral.screen(A, groups=C.patient), list(range(0, len(A), 10))
    assert len(seen.duplicates) < len(blank) and np.unique(seen.duplicates).tolist() == blank
    assert seen.outliers.tolist() == blank


def test_conflicts_are_copies_or_a_rare_group_with_two_labels():
    A, label = C.embeddings.copy(), C.label.copy()
    sick, well = np.flatnonzero(label == 1), np.flatnonzero(label == 0)
    A[sick[0]], A[well[-1]] = A[well[0]], A[well[1]]
    own = np.flatnonzero(C.patient == np.bincount(C.patient).argmax())
    label[own[2]] = 1 - label[own[2]]
    seen = spectral.screen(A, groups=C.patient, label=label)
    assert seen.conflicts.tolist() == sorted([sorted([sick[0], well[0]]), [own[0], own[2]]])
    by_frame = np.arange(len(A)) % 2
    assert len(spectral.screen(C.embeddings, groups=C.patient, label=by_frame).conflicts) == 0


def test_each_kind_of_outlier():
    rng = np.random.default_rng(0)
    A = rng.standard_normal((400, 5)) @ rng.standard_normal((5, 40))
    A += 0.01 * rng.standard_normal(A.shape)
    A[:, 0] *= 1e-6
    A[3] *= 1e6
    A[5, 7], A[8] = -999, A.std(axis=0, where=np.arange(400)[:, None] > 8)[::-1] * 1.3
    assert spectral.screen(A).outliers.tolist() == [3, 5, 8]
    table = rng.standard_normal((400, 3)) * [1e6, 1, 1e-6]
    table[9, 2] = 1e-3  # invisible beside the first column
    assert spectral.screen(table).outliers.tolist() == [9]


def test_columns_are_named():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((50, 4)), columns=list("abcd"))
    frame = frame.assign(id=np.arange(50) * 1e4, zero=0.0, one=1.0, twin=frame.b, near=frame.c)
    frame.loc[49, "near"] += 1e-9
    seen = spectral.screen(frame)
    assert (list(seen.dominant_columns), seen.constant_columns) == (["id"], ("zero", "one"))
    assert seen.identical_columns == (("b", "twin"),) and "'b' = 'twin'" in repr(seen)


def test_the_order_of_the_rows_only_renumbers_them():
    A, _ = planted(C.embeddings, C.patient, 30, 0.15)
    order = np.random.default_rng(1).permutation(len(A))
    first, second = (spectral.screen(A[at], groups=C.patient[at]) for at in (slice(None), order))
    assert sorted(np.sort(order[second.duplicates]).tolist()) == first.duplicates.tolist() != []


def test_the_trees_find_what_the_exhaustive_search_does_in_little_memory(monkeypatch):
    patient = np.arange(6000) // 10
    A, pairs = planted(np.random.default_rng(0).standard_normal((6000, 30)), patient, 40, 0.05)
    monkeypatch.setattr(neighbours, "MOST_EXHAUSTIVE", 1000)
    assert spectral.screen(A, groups=patient).duplicates.tolist() == pairs
    assert extra_memory(lambda: spectral.screen(A, groups=patient)) < 6000**2


@pytest.mark.parametrize("A", [np.ones((5, 3)), [[0.0], [1.0]], np.eye(12)])
def test_degenerate_samples_have_no_duplicates(A):
    assert spectral.screen(A).duplicates.shape == (0, 2)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        spectral.screen([[0, 1], [np.nan, 2]])
    with pytest.raises(ValueError, match="label"):
        spectral.screen(np.eye(3), label=[0, 1])


def test_real_frames(lung):
    A, patient = lung["embeddings"], lung["patient"]
    seen = spectral.screen(A, groups=patient, label=lung["label"])
    assert (
        list(seen.findings) == ["conflicting labels"]
        and len(set(patient[seen.conflicts].flat)) == 1
    )
    A, pairs = planted(A, patient, 20, 0.02)
    assert spectral.screen(A, groups=patient).duplicates.tolist() == pairs
