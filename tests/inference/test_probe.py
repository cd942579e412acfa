import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score

import spectral
from benchmarks.measure import extra_memory
from spectral.engine import features
from spectral.inference.folds import donors
from spectral.inputs.targets import Target


def patients(count=40, d=6, effect=2.0, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(count), rng.integers(2, 9, count))
    y = rng.permutation(count)[patient] % classes
    A = rng.standard_normal((count, d))[patient] + 0.3 * rng.standard_normal((len(y), d))
    A[np.arange(len(y)), y] += effect
    return A, y, patient


def by_patient(patient):
    return 1 / np.bincount(patient)[patient]


@pytest.mark.parametrize("d", [6, 300])
def test_nested_tuning_matches_a_loop_over_scikit_learn(d):
    A, _, patient = patients(25, d)
    y, w, grid = A[:, 0] + np.sin(7 * patient), by_patient(patient), [300, 30, 3, 0.3]
    result = spectral.probe(A, y, groups=patient, penalties=grid, folds=4, repeats=1)

    def predict(alpha, train, test):
        return Ridge(alpha).fit(A[train], y[train], w[train]).predict(A[test])

    for outer in range(4):
        train = result.fold != outer
        inner = [result.fold == k for k in range(4) if k != outer]
        losses = [sum(w[v] @ (y[v] - predict(a, train & ~v, v)) ** 2 for v in inner) for a in grid]
        best = grid[np.argmin(losses)]
        assert result.penalties[outer] == pytest.approx(best)
        assert_allclose(result.predictions[~train], predict(best, train, ~train), atol=1e-8)
    assert result.score == pytest.approx(r2_score(y, result.predictions, sample_weight=w))


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_matches_scikit_learn(classes):
    A, y, patient = patients(classes=classes)
    result = spectral.probe(A, y, groups=patient, model="logistic")
    train = result.fold != 0
    peer = LogisticRegression(C=1 / result.penalties[0], tol=1e-10, max_iter=1000)
    chances = peer.fit(A[train], y[train], by_patient(patient)[train]).predict_proba(A[~train])
    expected = chances[:, 1] if classes == 2 else chances
    assert_allclose(1 / (1 + np.exp(-result.predictions[~train])), expected, atol=1e-4)
    assert result.low > 0.5


def test_with_few_rows_the_nonlinear_probe_is_kernel_ridge():
    A = np.random.default_rng(0).standard_normal((80, 3))
    y = np.hypot(A[:, 0], A[:, 1])
    result = spectral.probe(A, y, groups=None, model="nonlinear", penalties=0.1)
    train = result.fold != 0
    distances = ((A[:, None] - A[train]) ** 2).sum(axis=2)
    # A large constant in the kernel stands for the unpenalised intercept.
    K = np.exp(-distances / A[train].var(axis=0).sum()) + 1e6
    peer = KernelRidge(0.1, kernel="precomputed").fit(K[train], y[train])
    assert_allclose(result.predictions[~train], peer.predict(K[~train]), atol=1e-4)
    assert result.score > 0.7 > 0.2 > spectral.probe(A, y, groups=None).score


def test_auc_is_weighted_macro_and_within_folds():
    A, y, patient = patients(60, classes=3, effect=1)
    result, w = spectral.probe(A, y, groups=patient, repeats=1), by_patient(patient)
    for k, row in enumerate(result.table):
        at = result.fold == k
        peer = roc_auc_score(np.eye(3)[y[at]], result.predictions[at], sample_weight=w[at])
        assert row["score"] == pytest.approx(peer)
    assert result.score == pytest.approx(np.mean([row["score"] for row in result.table]))


def test_a_coin_flip_per_patient_scores_chance_and_the_interval_covers():
    found = []
    for seed in range(100):
        A, _, patient = patients(30, 30, effect=0, seed=seed)
        coin = np.random.default_rng(seed).permutation(np.arange(30) < 11 + seed % 8)[patient]
        found.append(spectral.probe(A, coin, groups=patient, seed=seed))
    assert np.mean([result.score for result in found]) == pytest.approx(0.5, abs=0.04)
    assert sum(result.low <= 0.5 <= result.high for result in found) >= 90
    assert spectral.probe(A, coin, groups=None).score > 0.9


@pytest.mark.parametrize("model", ["ridge", "logistic", "nonlinear"])
@pytest.mark.parametrize("d", [3, 400])
def test_constant_features_score_exactly_chance(model, d):
    _, y, patient = patients(23)
    result = spectral.probe(np.full((len(y), d), 0.1), y, groups=patient, model=model)
    assert result.score == pytest.approx(0.5)


def test_a_perfect_score_keeps_some_doubt():
    A, y, patient = patients(12, effect=50)
    result = spectral.probe(A, y, groups=patient)
    assert result.score == result.high == 1
    assert 0.5 < result.low < 0.85


@pytest.mark.parametrize("model", ["ridge", "nonlinear"])
@pytest.mark.parametrize("grouped", [True, False])
def test_order_offset_and_scale_do_not_matter(model, grouped):
    A, y, patient = patients(80 if grouped else 20, effect=1)
    order = np.random.default_rng(1).permutation(len(y))

    def run(rows, at=slice(None)):
        groups = patient[at] if grouped else None
        return spectral.probe(rows[at], y[at], groups=groups, model=model, folds=3).predictions

    plain = run(A)
    assert_allclose(run(A, order), plain[order], atol=1e-6)
    for changed in (A + 1e6, A * 1e200, A * 1e-200):
        assert_allclose(run(changed), plain, atol=1e-6)


def test_repeating_a_patient_or_adding_weightless_rows_changes_nothing():
    A, y, patient = patients(effect=1)
    plain = spectral.probe(A, y, groups=patient)
    rows = np.r_[np.arange(len(y)), np.tile(np.flatnonzero(patient == 3), 20)]
    repeated = spectral.probe(A[rows], y[rows], groups=patient[rows])
    padded = spectral.probe(
        np.vstack([A, np.full(6, np.nan)]),
        np.r_[y, 7],
        groups=np.r_[patient, -1],
        weights=np.r_[by_patient(patient), 0],
    )
    for other in (repeated, padded):
        assert_allclose([other.score, other.low], [plain.score, plain.low])
    assert padded.fold[-1] == -1


@pytest.mark.parametrize("model", ["ridge", "logistic", "nonlinear"])
def test_streaming_gives_the_same_predictions(model, monkeypatch):
    A, y, patient = patients(20)
    held = spectral.probe(A, y, groups=patient, model=model, folds=3)
    monkeypatch.setattr(features, "HELD_ENTRIES", 0)
    monkeypatch.setattr(features, "_BLOCK_ROWS", 8)
    streamed = spectral.probe(A, y, groups=patient, model=model, folds=3)
    assert_allclose(streamed.predictions, held.predictions, atol=1e-4)


def test_tall_input_is_not_copied():
    A = np.random.default_rng(0).standard_normal((40_000, 128), np.float32)
    patient = np.arange(len(A)) // 100
    run = spectral.probe
    run(A[:2000], patient[:2000] % 2, groups=patient[:2000])  # so that no import is counted
    assert extra_memory(lambda: run(A, patient % 2, groups=patient)) < A.nbytes


def test_folds_keep_groups_whole_and_shrink_for_a_rare_class():
    A, y, patient = patients()
    y = np.where(patient < 3, "rare", np.array(["a", "b"])[y])
    y[np.flatnonzero(patient == 10)[0]] = "rare"
    result = spectral.probe(A, y, groups=patient)
    assert result.n_folds == 4
    assert pd.Series(result.fold).groupby(patient).nunique().max() == 1
    assert all(len(set(y[result.fold == k])) == 3 for k in range(4))


def test_the_permutation_null_is_calibrated_and_has_power():
    A, y, patient = patients()
    real = spectral.probe(A, y, groups=patient, permutations=299)
    assert real.score == pytest.approx(spectral.probe(A, y, groups=patient).score)
    assert (real.p_value, len(real.null_scores)) == (1 / 300, 299)
    assert real.null_scores.mean() == pytest.approx(0.5, abs=0.03)
    cohorts = (patients(20, 20, effect=0, seed=seed) for seed in range(40))
    p = [spectral.probe(A, y, groups=g, permutations=9, folds=3).p_value for A, y, g in cohorts]
    assert np.mean(p) == pytest.approx(0.55, abs=0.14)


def test_labels_that_vary_within_a_patient():
    A, _, patient = patients()
    y = np.random.default_rng(1).random(len(A)) < 0.5
    A[:, 0] += 4 * y
    result = spectral.probe(A, y, groups=patient, permutations=19)
    assert result.score > 0.98 and result.null_scores.max() < 0.7


def test_a_group_takes_all_its_labels_from_one_group_of_its_fold():
    _, _, patient = patients()
    taken = donors(
        patient, patient % 3, Target("y", np.arange(len(patient)), None), np.random.default_rng(0)
    )
    pairs = np.unique([patient, patient[taken]], axis=1)
    assert sorted(pairs[0]) == sorted(pairs[1]) == list(range(40))
    assert (pairs[0] % 3 == pairs[1] % 3).all() and (pairs[0] != pairs[1]).any()


def test_leaving_a_site_out():
    A, y, patient = patients(60)
    site = np.where((patient < 12) & (y == 0), "healthy", np.array(["x", "y"])[patient % 2])
    site[np.flatnonzero(patient == 21)[0]] = "x"
    result = spectral.probe(A, y, groups=patient, hold_out=site, penalties=2)
    assert [row["part"] for row in result.table] == ["healthy", "x", "y"]
    assert result.table[0]["score"] is None
    assert "undefined (one class)" in repr(result) and "nan" not in repr(result)
    train = (site != "x") & (patient != 21)
    peer = Ridge(2).fit(A[train], y[train], by_patient(patient)[train])
    assert_allclose(result.predictions[site == "x"], peer.predict(A[site == "x"]), atol=1e-9)


def test_sites_that_are_the_label_leave_the_score_undefined():
    A, y, patient = patients()
    result = spectral.probe(A, y, groups=patient, hold_out=y, permutations=3)
    assert (result.score, result.low, result.p_value) == (None, None, None)


def test_r_squared_with_sites_held_out_is_taken_within_them():
    rng, site = np.random.default_rng(0), np.arange(180) % 3
    A, noise = 2 * site[:, None] + rng.standard_normal((180, 10)), rng.standard_normal(180)
    y = 4 * site + noise
    sham = spectral.probe(A, y, groups=None, hold_out=site)
    centred = [v - (np.bincount(site, v) / 60)[site] for v in (y, sham.predictions)]
    assert sham.score == pytest.approx(1 - np.var(centred[0] - centred[1]) / np.var(centred[0]))
    assert sham.score < 0
    ordinary = spectral.probe(A, y, groups=None, repeats=1)
    assert ordinary.score == pytest.approx(1 - np.mean((y - ordinary.predictions) ** 2) / y.var())
    # A site's own level, which no feature shows, does not hide a signal within it.
    real = spectral.probe(noise[:, None] + A[:, :1] % 0.1, y, groups=None, hold_out=site)
    assert real.low > 0.5
    assert spectral.probe(A, site + 0.1, groups=None, hold_out=site).score is None


@pytest.mark.parametrize("pool", [None, "mean"])
@pytest.mark.parametrize("offset", [0, 2])
def test_an_instruments_shift_is_reported_beside_the_score_that_ignores_it(offset, pool):
    A, _, patient = patients(90, effect=0)
    w, site = by_patient(patient), patient % 2
    y = 50 + 7 * np.bincount(patient, w * A[:, 0])[patient]
    A[:, 0] += offset * site
    found = spectral.probe(A, y, groups=patient, hold_out=site, pool=pool)
    predicted = found.predictions
    if pool:
        predicted = np.bincount(patient, w * predicted)[patient]
    plain = r2_score(y, predicted, sample_weight=w)
    assert found.with_shifts["score"] == pytest.approx(plain)
    assert found.low > 0.8 and (plain < 0 if offset else plain > 0.8)
    assert f"within sites; {plain:.2f} (" in found.summary()["R²"]


def test_only_a_quantity_at_held_out_sites_has_a_score_with_shifts():
    A, y, patient = patients()
    assert spectral.probe(A, y, groups=patient, hold_out=patient % 2).with_shifts is None
    assert spectral.probe(A[:, 1:], A[:, 0], groups=patient).with_shifts is None


@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_a_class_that_no_other_site_has_is_not_scored(model):
    site, y = np.arange(72) % 3, np.arange(72) // 3 % 4
    y = np.where(site == 0, y, y % 2)
    A = 10 * np.eye(4)[y] + np.random.default_rng(0).standard_normal((72, 4))
    result = spectral.probe(A, y, groups=None, hold_out=site, model=model)
    assert [result.score, result.table[0]["score"]] == pytest.approx([1, 1])
    assert result.unlearned == [(0, 2), (0, 3)] and "class 3 at site 0" in repr(result)
    lone = spectral.probe(A, y == 3, groups=None, hold_out=site, model=model)
    assert lone.score is None and "could be learned" in lone.table[0]["reason"]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("held_out", [False, True])
def test_the_names_of_classes_and_sites_do_not_matter(count, held_out):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(36), 3)
    y, site = (patient + (np.arange(108) % 6 == 0)) % count, patient // 6 % 3
    A = rng.standard_normal((108, 12)) + 0.3 * y[:, None]

    def numbers(y, site):
        hold_out = site if held_out else None
        result = spectral.probe(A, y, groups=patient, hold_out=hold_out, permutations=5)
        return [result.score, result.low, *result.null_scores]

    assert_allclose(numbers(-y, np.array(list("cab"))[site]), numbers(y, site), atol=1e-9)


A, Y, PATIENT = patients()


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"y": np.where(PATIENT < 2, "rare", "common")}, "'rare' of y is held by only 2"),
        ({"y": Y * 0}, "one value"),
        ({"y": PATIENT}, "target_type"),
        ({"y": A[:, 0], "model": "logistic"}, "needs categories"),
        ({"y": A[:, 0], "groups": PATIENT % 2}, "at least 3 groups"),
        ({"A": np.where(A > 4, np.inf, A)}, "infinite value at row"),
        ({"A": pd.DataFrame(A), "y": pd.Series(Y)[::-1]}, "indexes"),
        ({"hold_out": Y * 0}, "two sites"),
        ({"model": "svm"}, "model"),
        ({"folds": 2}, "folds"),
        ({"level": 95}, "level"),
        ({"penalties": [-1]}, "penalties"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        spectral.probe(**{"A": A, "y": Y, "groups": PATIENT, **changes})


def test_groups_cannot_be_forgotten():
    with pytest.raises(TypeError, match="groups"):
        spectral.probe(A, Y)


def test_lung_ultrasound(lung):
    A, y, patient = lung["embeddings"], lung["abnormal"], lung["patient"]
    weights = by_patient(np.unique(patient, return_inverse=True)[1])

    def score(groups, **options):
        return spectral.probe(A, y, groups=groups, weights=weights, **options).score

    # The reference values come from other folds, which move a score by a few hundredths.
    assert score(None) == pytest.approx(0.996, abs=0.003)
    assert score(lung["clip"]) == pytest.approx(0.93, abs=0.04)
    assert score(patient) == pytest.approx(0.87, abs=0.04)
    assert score(patient, hold_out=lung["source"]) == pytest.approx(0.68, abs=0.04)


def test_class_names_do_not_matter_when_equal_rows_have_different_labels():
    rng = np.random.default_rng(0)
    A = rng.integers(0, 3, (200, 2))
    y = (A[:, 0] + rng.standard_normal(200) > 1).astype(int)
    first, second = (spectral.probe(A, labels, groups=None) for labels in (y, 1 - y))
    assert first.score == pytest.approx(second.score)
    for order in (rng.permutation(200) for _ in range(5)):
        assert spectral.probe(A[order], y[order], groups=None).score == pytest.approx(first.score)


def test_repeating_a_patients_frames_leaves_the_r_squared_within_sites():
    rng, patient = np.random.default_rng(0), np.arange(60)
    A, site = rng.standard_normal((60, 3)), patient % 3
    y = A[:, 0] + 5 * site + rng.standard_normal(60)
    once, repeated = (
        spectral.probe(A[rows], y[rows], groups=rows, hold_out=site[rows], penalties=[1.0])
        for rows in (patient, np.repeat(patient, 1 + patient % 7))
    )
    assert repeated.score == pytest.approx(once.score)
