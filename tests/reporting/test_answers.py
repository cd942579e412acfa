"""An audit leads with its answer, and its methods and tables are true of the run."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import spectral

PATIENT = np.repeat(np.arange(72), 2)
SITE, Y = np.array(["north", "south", "west"])[PATIENT % 3], PATIENT // 3 % 2
NOISE = np.random.default_rng(0).standard_normal((144, 9))
AT_SITE = np.eye(9)[PATIENT % 3]


def audit(A, y=Y, **options):
    label, site = pd.Series(y, name="stone"), pd.Series(SITE, name="site")
    return spectral.audit(A, groups=PATIENT, label=label, nuisance=site, **options)


@pytest.fixture(scope="module")
def local():
    """Each site shows the label in a direction of its own."""
    return audit(NOISE + 5 * (Y[:, None] - 0.5) * AT_SITE)


def test_a_label_that_does_not_carry_over(local):
    assert local.answers["within nuisance"].startswith(
        'With "site" held fixed, the features predict "stone".'
    )
    assert local.answers["transfer"].startswith(
        'At a held-out "site" the probe for "stone" does worse, falling'
    )
    change = local.transfer["nuisance"].score - local.scores["label within nuisance"]["score"]
    assert local.transfer_changes["nuisance"]["change"] == pytest.approx(change)
    assert any("wider range" in step for step in local.next_steps)


def test_a_label_that_does():
    found = audit(NOISE + 2 * Y[:, None])
    assert "stays above chance" in found.answers["transfer"]
    assert 'between "stone" and "site" is within chance' in found.answers["confounded"]
    assert [step.split()[0] for step in found.next_steps] == ["Report", "Freeze"]


def test_a_quantitys_transfer_is_also_told_with_the_sites_shifts():
    size = NOISE[:, 0]
    shifted = NOISE + np.eye(9)[0] * 3 * (PATIENT % 3)[:, None]
    found = audit(shifted, y=size)
    probe = found.transfer["nuisance"]
    assert probe.with_shifts["high"] < probe.low
    assert f"error too, R² {probe.with_shifts['score']:.2f} (" in found.answers["transfer"]
    both = {"shifted": shifted, "plain": NOISE}
    headings = spectral.compare(both, groups=PATIENT, label=size, nuisance=SITE).headings
    assert headings["transfer"].endswith("held out (shifts not counted)")


def test_the_advice_to_pool_says_what_its_score_holds_fixed():
    patient = np.repeat(np.arange(60), 20)
    y, site = patient % 2, patient % 3
    A = np.random.default_rng(0).standard_normal((1200, 4)) + [0.8, 0, 0, 0] * y[:, None]
    steps = spectral.audit(A, groups=patient, label=y, nuisance={"site": site}).next_steps
    assert any('with pool="mean" and "site" held fixed the probe gets' in step for step in steps)


def test_a_constant_label_needs_groups_that_differ():
    (step,) = audit(NOISE, y=0 * Y).next_steps
    assert step.startswith('Collect more groups that differ in "stone"')


def test_a_score_that_is_only_the_site():
    found = audit(NOISE + 5 * AT_SITE, y=(PATIENT % 3 == 0) ^ (PATIENT % 8 == 0))
    assert 'The whole score may come from "site".' in found.answers["within nuisance"]
    assert found.answers["confounded"].startswith('"stone" is confounded with "site".')
    assert "is unproven" in found.answers["transfer"]
    assert found.next_steps == (found.next_steps[0],) and "match on" in found.next_steps[0]


def test_a_label_that_is_the_site():
    found = audit(NOISE + 5 * AT_SITE, y=PATIENT % 3 == 0)
    assert '"stone" is inseparable from "site"' in found.answers["within nuisance"]


def test_nothing_there_is_said_without_a_negative():
    found = audit(NOISE)
    assert not any(found.verdicts.values()) and set(found.answers) == set(found.verdicts)
    for sentence in found.answers.values():
        assert re.search("within chance|unproven", sentence)
        assert not re.search(r"\b(not|no|never)\b", sentence)
    assert found.next_steps[0].startswith("Collect more groups")


def test_the_page_is_in_order_and_says_each_disclaimer_once(local, tmp_path):
    local.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert re.findall("<h2>(.*?)</h2>", page) == [
        *("The answer", "What to do next", "The sample", "The evidence", "The spectrum"),
        *("Methods", "What no audit can show"),
    ]
    assert page.split("The sample</h2>")[0].count("<svg") == 1
    for words in ["fit for clinical use", "a high rank is good", "among many, some will miss"]:
        assert page.count(words) == page.split("What no audit")[1].count(words) == 1


def test_counts_are_those_of_a_crosstab(local):
    counts = pd.DataFrame(local.counts).dropna().pivot(index="site", columns="label")
    assert (counts["n_rows"] == pd.crosstab(SITE, Y)).all(axis=None)
    assert (counts["n_groups"] == 12).all(axis=None)


def test_the_table_is_tidy(local):
    table = pd.DataFrame(local.table)
    assert len({tuple(row) for row in local.table}) == 1 and json.dumps(local.table)
    assert not table.loc[:, :"pool"].duplicated().any() and set(table.target) == {"stone", "site"}
    sites = table.query("question == 'transfer'").dropna(subset="site")
    assert sites.score.tolist() == [row["score"] for row in local.transfer["nuisance"].table]
    assert {row["score"] for row in local.scores.values()} <= set(table.score)


def test_the_methods_describe_only_what_ran(local):
    for words in ["144 rows of 9 features from 72 groups", "5-fold", "dealt 6 times", "LEACE"]:
        assert words in local.methods
    assert "standardised" not in local.methods and "seed 0" in local.methods
    A = np.r_[NOISE[:11], NOISE[:1]]
    plain = spectral.audit(A, groups=None, scale=True, level=0.9, seed=3).methods
    assert all(words in plain for words in ["independent", "standardised", "1 copy", "seed 3"])
    assert not any(words in plain for words in ["ridge", "LEACE", "group", "jackknife"])
    few = spectral.audit(NOISE[:12], groups=None, label=[0] * 9 + [1] * 3, level=0.9).methods
    assert "3-fold" in few and "10% level" in few and "held fixed" not in few


@pytest.mark.parametrize(
    ("label", "options", "name"),
    [
        (Y[:24], {}, "the label"),
        (pd.DataFrame({"stone": Y[:24]}), {}, '"stone"'),
        (pd.Series(Y[:24], name="y"), {"label_name": "gallstones"}, '"gallstones"'),
    ],
)
def test_the_label_has_its_own_name(label, options, name):
    found = spectral.audit(NOISE[:24], groups=PATIENT[:24], label=label, **options)
    assert name in found.answers["label"] and name in found.methods


def test_the_lung_data_lead_with_their_main_finding(lung):
    about = {"label": lung["abnormal"], "nuisance": {"site": lung["site"]}}
    found = spectral.audit(lung["embeddings"], groups=lung["patient"], **about)
    assert found.answers["transfer"].startswith(
        'At a held-out "site" the probe for the label does worse'
    )


def test_a_label_that_is_coded_backwards_at_one_site():
    site = PATIENT % 2
    y = PATIENT // 2 % 2
    A = NOISE + 3 * ((y ^ site)[:, None] - 0.5)
    found = spectral.audit(A, groups=PATIENT, label=y, nuisance={"site": site})
    assert "runs the wrong way" in found.answers["transfer"]
    assert "coded alike" in found.next_steps[0]


def test_more_groups_are_not_asked_for_to_find_a_score_below_chance():
    found = spectral.audit(NOISE, groups=PATIENT, label=Y)
    for high, asks in [(0.46, False), (0.6, True)]:
        probes = {"label": replace(found.probes["label"], score=0.4, low=0.3, high=high)}
        steps = replace(found, probes=probes).next_steps
        assert any(step.startswith("Collect more") for step in steps) == asks


def test_a_nuisance_that_was_not_held_fixed_is_a_next_step():
    clip = {"clip": PATIENT.astype(str)}
    found = spectral.audit(NOISE + 2 * Y[:, None], groups=PATIENT, label=Y, nuisance=clip)
    assert 'no allowance for "clip"' in found.next_steps[0]
    assert found.methods.endswith("The sample could not support: probes of clip.")


def test_the_methods_say_how_the_test_was_drawn(local):
    assert "relabellings of whole groups" in local.methods and "revers" not in local.methods
    by_row = spectral.audit(NOISE, groups=PATIENT, label=np.arange(144) % 2)
    assert "Where it varied within a group" in by_row.methods
    A, rows = np.random.default_rng(0).standard_normal((1100, 3)), np.arange(1100)
    common, rare = (spectral.audit(A, groups=None, label=rows % k == 0).methods for k in (2, 50))
    assert "bundles of rows" in common and "relabellings" not in common
    assert "relabellings of rows" in rare and "a random sample of the rows" in rare


def conclusions(A, other, **options):
    return " ".join(spectral.compare({"a": A, "b": other}, **options).conclusions)


def test_a_comparison_says_when_the_label_is_the_site():
    both, options = (NOISE + 5 * AT_SITE, NOISE), {"groups": PATIENT, "nuisance": {"site": SITE}}
    assert 'inseparable from "site"' in conclusions(*both, label=SITE == "west", **options)
    assert "inseparable" not in conclusions(*both, label=Y, **options)


def test_a_comparison_says_when_the_number_of_rows_lifts_a_maximum():
    patient = np.repeat(np.arange(60), 2 + 12 * (np.arange(60) % 2))
    both = np.random.default_rng(0).standard_normal((2, len(patient), 6))
    for pool in ("mean", "max"):
        said = conclusions(*both, groups=patient, label=patient % 2, pool=pool)
        assert ("number of rows alone" in said) == (pool == "max")


def test_the_highest_of_several_scores_must_beat_chance_by_more():
    found = spectral.compare({"a": NOISE, "b": NOISE[:, :4]}, groups=PATIENT, label=Y)
    ((question, measure),) = found.measures[found.leader].items()
    said = set()
    for score in np.arange(0.5, 0.9, 0.005):
        moved = replace(measure, estimate=replace(measure.estimate, score=score))
        first = replace(found, measures={key: {question: moved} for key in "ab"}).conclusions[0]
        assert ("within chance" in first) == (moved.estimate.interval(0.975)[0] <= 0.5)
        said.add("highest of 2" in first)
    assert said == {True, False}
