"""Scores by group, by class and at a threshold, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, recall_score, roc_auc_score

import spectral

RNG = np.random.default_rng(0)
PATIENT = np.repeat(np.arange(40), RNG.integers(1, 7, 40))
FRAMES = pd.DataFrame({"patient": PATIENT, "y": PATIENT % 2, "site": PATIENT // 2 % 3})
FRAMES["x"] = FRAMES.y + FRAMES.site + RNG.standard_normal(len(FRAMES))
W = 1 / np.bincount(PATIENT)[PATIENT]


@pytest.mark.parametrize("within", [None, "site"])
@pytest.mark.parametrize("pool", ["mean", "max"])
def test_pooling_is_scoring_a_table_of_patients(pool, within):
    table = FRAMES.groupby("patient").agg({"y": "first", "site": "first", "x": pool})
    options = {"threshold": 1.5}
    ours = spectral.score(
        FRAMES.y, FRAMES.x, groups=PATIENT, pool=pool, within=FRAMES.get(within), **options
    )
    plain = spectral.score(table.y, table.x, groups=None, within=table.get(within), **options)
    assert (ours.score, ours.low, ours.p_value) == pytest.approx(
        (plain.score, plain.low, plain.p_value)
    )
    assert ours.at_threshold == [pytest.approx(row) for row in plain.at_threshold]
    assert within or ours.score == pytest.approx(roc_auc_score(table.y, table.x))


def test_a_quantity_is_pooled_in_its_own_units():
    y = PATIENT * 0.37
    x = y + RNG.standard_normal(len(y))
    found = spectral.score(y, x, groups=PATIENT, pool="mean")
    assert found.score == pytest.approx(r2_score(np.unique(y), np.bincount(PATIENT, x * W)))


@pytest.mark.parametrize("pool", ["mean", "max"])
def test_a_probe_pools_a_quantity_in_its_own_units_however_long_the_scans(pool):
    rng = np.random.default_rng(0)
    size = rng.normal(30, 5, 90)
    patient = np.repeat(np.arange(90), np.where(size > 33, 20, 2))
    A = rng.standard_normal((len(patient), 3)) + size[patient, None]
    about = {"groups": patient, "pool": pool}
    found = spectral.probe(A, size[patient], repeats=1, **about)
    by_patient = pd.Series(found.predictions).groupby(patient).agg(pool)
    assert found.score == pytest.approx(r2_score(size, by_patient))
    assert found.score > 0.9

    at_sites = spectral.probe(A, size[patient], hold_out=patient % 2, **about)
    errors = pd.Series(at_sites.predictions).groupby(patient).agg(pool) - size
    shifts = [row["shift"] for row in at_sites.table]
    assert shifts == pytest.approx([errors[::2].mean(), errors[1::2].mean()])


def test_a_patient_on_two_devices_is_pooled_on_each():
    patient, device = np.repeat(np.arange(6), 4), np.tile([0, 0, 1, 1], 6)
    x = np.where(device, 10.0 - patient % 2, patient % 2)
    found = spectral.score(patient % 2, x, groups=patient, within=device, pool="max")
    assert [row["score"] for row in found.table] == [1, 0] and found.score == 0.5


def stones(frames, visible, seed):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(len(frames)), frames)
    turn = np.arange(len(patient)) - np.searchsorted(patient, patient)
    A = rng.standard_normal((len(patient), 6))
    A[:, 0] += 4 * (patient % 2) * (turn < visible)
    return {"A": A, "y": patient % 2, "groups": patient}


def test_the_maximum_finds_a_sign_that_few_frames_show():
    rows = stones([20] * 60, 4, seed=1)
    by_frame, by_patient = (spectral.probe(**rows, pool=pool, repeats=1) for pool in (None, "max"))
    assert by_frame.high < 0.7 and by_patient.low > 0.85
    np.testing.assert_array_equal(by_frame.predictions, by_patient.predictions)
    table = pd.DataFrame({"x": by_frame.predictions, "y": rows["y"], "fold": by_frame.fold})
    folds = table.groupby(rows["groups"]).max().groupby("fold")
    assert [row["score"] for row in by_patient.table] == pytest.approx(
        [roc_auc_score(own.y, own.x) for _, own in folds]
    )
    assert "number of rows alone" not in by_patient.summary()


def test_a_maximum_that_only_counts_frames_says_so():
    rows = stones([2, 30] * 30, 0, seed=2)
    found = spectral.probe(**rows, pool="max")
    assert found.row_count_alone["score"] == 1 and "number of rows alone" in found.summary()
    pooled = spectral.audit(rows["A"], groups=rows["groups"], label=rows["y"]).pooled
    assert pooled["max"]["score"] is None and pooled["mean"]["low"] < 0.5


def test_permutations_are_pooled_too():
    found = spectral.probe(**stones([10] * 24, 1, seed=3), pool="max", permutations=19, repeats=1)
    assert found.p_value == 0.05 and found.null_scores.std() > 0.05  # frames would vary far less


def test_each_class_is_scored_against_the_rest():
    y = np.array(["a", "b", "c"])[PATIENT % 3]
    x = RNG.standard_normal((len(y), 3)) + np.eye(3)[PATIENT % 3] * [0, 1, 3]
    found = spectral.score(y, x, groups=PATIENT)
    expected = [roc_auc_score(y == c, x[:, k], sample_weight=W) for k, c in enumerate("abc")]
    assert [row["score"] for row in found.by_class.values()] == pytest.approx(expected)
    probe = spectral.probe(x, y, groups=PATIENT)
    assert np.mean([row["score"] for row in probe.by_class.values()]) == pytest.approx(probe.score)
    assert "class c" in probe.summary()


def test_an_external_set_may_lack_a_class():
    y, x = np.array(["a", "c"])[FRAMES.y], np.c_[-FRAMES.x, 0 * W, FRAMES.x]
    expected = roc_auc_score(y, FRAMES.x, sample_weight=W)
    listed = spectral.score(y, x, groups=PATIENT, classes=["a", "b", "c"])
    named = spectral.score(y, pd.DataFrame(x[:, ::-1], columns=list("cba")), groups=PATIENT)
    assert listed.score == named.score == pytest.approx(expected)


def test_rates_at_each_site_weight_patients_equally():
    found = spectral.score(FRAMES.y, FRAMES.x, groups=PATIENT, within=FRAMES.site, threshold=1)
    assert [row["site"] for row in found.at_threshold] == [None, 0, 1, 2]
    for row in found.at_threshold:
        at = FRAMES.site.isin(range(3) if row["site"] is None else [row["site"]])
        rates = recall_score(FRAMES.y[at], FRAMES.x[at] >= 1, average=None, sample_weight=W[at])
        assert [row["specificity"], row["sensitivity"]] == pytest.approx(rates)
    assert found.sensitivity == found.at_threshold[0]["sensitivity"]


def test_a_prediction_at_the_threshold_is_positive_and_an_absent_class_has_no_rate():
    found = spectral.score([0, 1, 1], [0, 2, 1], groups=None, within=list("aab"), threshold=2)
    rates = [(row["sensitivity"], row["specificity"]) for row in found.at_threshold]
    assert rates == [(0.5, 1), (1, 1), (0, None)] and "no such rows" in repr(found)


@pytest.mark.parametrize("rate", [0.5, 0.95])
def test_a_rate_covers_when_frames_of_a_patient_agree(rate):
    rng, patient, covered = np.random.default_rng(4), np.repeat(np.arange(24), 5), []
    for _ in range(150):
        chance = rng.beta(0.5 * rate, 0.5 * (1 - rate), 24)[patient]
        found = spectral.score(patient % 2, rng.random(120) < chance, groups=patient, threshold=0.5)
        row = found.at_threshold[0]
        covered.append(row["sensitivity_low"] <= rate <= row["sensitivity_high"])
    assert np.mean(covered) >= 0.92


def test_a_held_out_site_can_rank_well_and_lose_its_threshold():
    A = np.c_[FRAMES.y + 0.1 * RNG.standard_normal(len(W)) + 5 * (FRAMES.site == 2)]
    found = spectral.probe(A, FRAMES.y, groups=PATIENT, hold_out=FRAMES.site, threshold=0.5)
    shifted = found.at_threshold[-1]
    assert found.score == 1 and (shifted["site"], shifted["specificity"]) == (2, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pool": "median"}, "pool must be one of"),
        ({"pool": "max", "groups": None}, "needs groups"),
        ({"pool": "max", "y": np.arange(len(W)) % 2}, "varies within"),
        ({"threshold": np.nan}, "finite number"),
        ({"threshold": "0.5"}, "finite number"),
        ({"threshold": 0.5, "y": PATIENT / 7}, "needs two classes"),
    ],
)
def test_bad_options_are_refused_by_both(options, message):
    given = {"y": FRAMES.y, "groups": PATIENT} | options
    with pytest.raises(ValueError, match=message):
        spectral.score(predictions=FRAMES.x, **given)
    with pytest.raises(ValueError, match=message):
        spectral.probe(FRAMES[["x"]], **given)


@pytest.mark.parametrize(
    ("classes", "message"),
    [([0, 2], "classes .* lack"), ([0, 1, 2], "must list 2")],
)
def test_classes_that_do_not_fit_are_refused(classes, message):
    with pytest.raises(ValueError, match=message):
        spectral.score(FRAMES.y, FRAMES.x, groups=PATIENT, classes=classes)
