"""An audit's verdicts as affirmative sentences, in the user's own names, and what to do next."""

from collections.abc import Iterator
from typing import NamedTuple

from spectral.base.records import counted
from spectral.inference.estimates import ScoreRow, in_words
from spectral.inference.removal_result import RemovalStudy
from spectral.inference.wording import (
    all_named,
    beats_chance,
    change_in_words,
    is_significant,
    listed,
    named,
    p_in_words,
    scored,
)
from spectral.reporting.claims import entropy_rank, is_far_below_chance, score_row
from spectral.reporting.findings import Findings


class Answer(NamedTuple):
    """A sentence that can stand alone, and the numbers behind it."""

    question: str
    sentence: str
    evidence: str


def answers(audit: Findings) -> Iterator[Answer]:
    """One for each verdict, most important first. Without a label, what there is instead."""
    if audit.collapse.is_collapsed:
        finding = audit.collapse.findings["complete collapse"]
        yield Answer("spectrum", "Complete collapse: the rows are all alike.", finding)
        return
    if "label" in audit.probes:
        yield _of_label(audit)
    elif "label" in audit.verdicts:
        reason = audit.omitted.get("probes of label", "")
        yield Answer("label", f"This sample is too thin to judge {_label(audit)}.", reason)
    if study := audit.removal:
        yield _within_nuisances(audit, study)
    if audit.transfer:
        each = [_of_transfer(audit, name) for name in audit.transfer]
        yield Answer("transfer", *(" ".join(own[part] for own in each) for part in (0, 1)))
    if study:
        yield from (own(audit, study) for own in (_of_confounding, _of_survival, _of_remainder))
    else:
        yield from (_of_nuisance(audit, name) for name in audit.probes if name != "label")
    if "label" not in audit.probes:
        yield _of_spectrum(audit)


def _label(audit: Findings) -> str:
    return named(audit.names["label"])


def _named(audit: Findings, keys: list[str]) -> str:
    return all_named(audit.names[key] for key in keys)


def _units(audit: Findings) -> str:
    return "rows" if audit.collapse.n_groups is None else "groups"


def _opening(text: str) -> str:
    return text[0].upper() + text[1:]


def _of_label(audit: Findings) -> Answer:
    probe, label = audit.probes["label"], _label(audit)
    if is_far_below_chance(probe):
        sentence = f"The probe for {label} runs the wrong way, far below chance."
    elif not audit.verdicts["label"]:
        state = "mixed" if beats_chance(probe.row) else "within chance"
        sentence = f"Over all {_units(audit)}, the evidence for {label} is {state}."
    elif beats_chance(probe.row):
        sentence = f"The features predict {label} in new {_units(audit)} like these."
    else:
        sentence = f"The features carry a trace of {label}, but the probe's score is within chance."
    return Answer("label", sentence, f"{scored(probe.row)}; {p_in_words(probe.p_value)}.")


def _within_nuisances(audit: Findings, study: RemovalStudy) -> Answer:
    label, fixed = _label(audit), _named(audit, study.nuisances)
    row, p = list(study.pooled_within.values())[-1], p_in_words(study.conditional.p_value)
    evidence = f"{_opening(p)}." if row["score"] is None else f"{scored(row)}; {p}."
    if audit.verdicts["within nuisance"]:
        verb = "predict" if beats_chance(row) else "carry a trace of"
        sentence = f"With {fixed} held fixed, the features {verb} {label}."
    elif row["score"] is None:
        sentence = f"In this sample {label} is inseparable from {fixed}."
        evidence = "Rows that match on the one hardly differ in the other."
    else:
        state = "mixed" if beats_chance(row) else "within chance"
        sentence = f"With {fixed} held fixed, the evidence for {label} is {state}."
        if audit.verdicts["label"] and audit.verdicts["confounded"]:
            sentence += f" The whole score may come from {_named(audit, study.confounders)}."
    return Answer("within nuisance", sentence, evidence)


def _loses_at_new_sites(audit: Findings, name: str) -> bool:
    high = audit.transfer_changes.get(name, {}).get("change_high")
    return high is not None and high < 0 and audit.verdicts["within nuisance"]


def _of_transfer(audit: Findings, name: str) -> tuple[str, str]:
    probe, site = audit.transfer[name], _named(audit, [name])
    where = f"a held-out {'category of ' * (audit.names[name] == 'nuisance')}{site}"
    if probe.score is None:
        return f"Transfer to {where} is untested.", "Too few categories hold two labels."
    evidence = f"{scored(probe.row)}; one-sided {p_in_words(probe.p_above_chance)}."
    if probe.with_shifts:
        evidence += f" Counting each category's average error too, {scored(probe.with_shifts)}."
    if is_far_below_chance(probe):
        return f"At {where} the probe for {_label(audit)} runs the wrong way.", evidence
    is_shown = audit.verdicts["within nuisance"] and is_significant(
        probe.p_above_chance, audit.level
    )
    if _loses_at_new_sites(audit, name):
        left = "though it stays above chance" if is_shown else "falling to within chance"
        change = change_in_words(audit.transfer_changes[name])
        evidence += f" Not training on it changes the score by {change}."
        return f"At {where} the probe for {_label(audit)} does worse, {left}.", evidence
    if is_shown:
        return f"At {where} the probe for {_label(audit)} stays above chance, on average.", evidence
    return f"Transfer to {where} is unproven.", evidence


def _of_confounding(audit: Findings, study: RemovalStudy) -> Answer:
    label, keys = _label(audit), study.confounders or study.nuisances
    tests = listed(p_in_words(study.confounding[key].p_value) for key in keys)
    if not study.confounders:
        sentence = f"The link between {label} and {_named(audit, keys)} is within chance."
        return Answer("confounded", sentence, f"The test gives {tests}.")
    alone = f"From {_named(audit, study.nuisances)} alone, {scored(study.nuisance_alone)}"
    sentence = f"{_opening(label)} is confounded with {_named(audit, keys)}."
    return Answer("confounded", sentence, f"{alone}; the test gives {tests}.")


def _of_survival(audit: Findings, study: RemovalStudy) -> Answer:
    label, after = _label(audit), study.row("leace")
    evidence = f"{scored(after)}; one-sided {p_in_words(after['p_value'])}."
    if audit.verdicts["survives erasure"]:
        outcome = f"{'' if beats_chance(after) else 'a trace of '}{label} is still predictable"
    elif after["k"] >= study.n_directions:
        outcome, evidence = "every direction is gone", f"It takes all {after['k']}."
    elif is_significant(after["p_value"], audit.level):
        outcome = f"the score for {label} may still rest on what was missed"
    else:
        outcome = f"the evidence for {label} is within chance"
    sentence = f"After erasing {_named(audit, study.nuisances)} by LEACE, {outcome}."
    return Answer("survives erasure", sentence, evidence)


def _of_remainder(audit: Findings, study: RemovalStudy) -> Answer:
    found = study.recovered("leace")
    rows = {
        key: [study.row("leace", "nuisance", model, key) for model in ("ridge", "nonlinear")]
        for key in found or study.nuisances
    }
    evidence = " ".join(
        f"{f'For {_named(audit, [key])}, ' if len(study.nuisances) > 1 else ''}{scored(linear)} by "
        f"a linear probe and {in_words(nonlinear)} by a nonlinear one."
        for key, (linear, nonlinear) in rows.items()
    )
    subject = _named(audit, list(rows))
    if found:
        sentence = f"After that erasure, a probe still recovers {subject}."
    elif all(linear["score"] is None for linear, _ in rows.values()):
        sentence = f"What that erasure leaves of {subject} is untested."
    else:
        sentence = f"After that erasure, the evidence for {subject} is within chance."
        evidence += " Other probes may find more."
    return Answer("nuisance remains", sentence, evidence)


def _of_nuisance(audit: Findings, key: str) -> Answer:
    row, name = audit.probes[key].row, _named(audit, [key])
    sentence = f"The evidence for {name} is within chance."
    if beats_chance(row):
        sentence = f"The features predict {name} in new {_units(audit)} like these."
    return Answer(f"probe for {key}", sentence, f"{scored(row)}.")


def _of_spectrum(audit: Findings) -> Answer:
    evidence = f"The entropy rank is {entropy_rank(audit)}."
    if floor := audit.noise_floor:
        verb = "stands" if floor.n_signal == 1 else "stand"
        sentence = f"{floor.n_signal} of {floor.spectrum.rank} components {verb} above noise."
    else:
        sentence = f"The rows vary in {counted(audit.collapse.rank, 'direction')}."
    return Answer("spectrum", sentence, evidence)


def leading_scores(audit: Findings) -> dict[str, ScoreRow]:
    """The scores that the answers quote, for one figure, in the metric of the first."""
    if "label" not in audit.probes:
        rows = {audit.names[key]: probe.row for key, probe in audit.probes.items()}
        metrics = [row["metric"] for row in rows.values()]
        return {key: row for key, row in rows.items() if row["metric"] == metrics[0]}
    rows = {f"all {_units(audit)}": audit.probes["label"].row}
    if study := audit.removal:
        fixed = listed(audit.names[key] for key in study.nuisances)
        rows[f"{fixed} held fixed"] = score_row(list(study.pooled_within.values())[-1])
    rows |= {f"{audit.names[key]} held out": own.row for key, own in audit.transfer.items()}
    if study:
        rows[f"{fixed} erased"] = score_row(study.row("leace"))
        rows[f"from {fixed} alone"] = study.nuisance_alone
    return rows


def next_steps(audit: Findings) -> Iterator[str]:
    """What to do, most urgent first."""
    if audit.collapse.is_collapsed:
        yield "Check that the inputs differ and the rows were exported whole, then the encoder."
        return
    if seen := [each for each in audit.screen.findings if each.split()[-1] != "columns"]:
        yield f"Look at the {listed(seen)} that the screen lists, and audit again if you mend any."
    if audit.collapse.dominant_columns:
        yield "Drop the dominant columns if they are bookkeeping; otherwise pass scale=True."
    if "label" not in audit.verdicts:
        yield "Give the audit a label: a spectrum shows what varies, and a probe what is useful."
    elif "label" not in audit.probes:
        yield f"Collect more {_units(audit)} that differ in {_label(audit)}, or merge rare classes."
    elif is_far_below_chance(audit.probes["label"]):
        yield "Audit the rows as the encoder made them, with whatever the sample was matched on."
    else:
        yield from _steps_for_label(audit)


def _steps_for_label(audit: Findings) -> Iterator[str]:
    verdicts, study, units = audit.verdicts, audit.removal, _units(audit)
    row = score_row(list(study.pooled_within.values())[-1]) if study else audit.probes["label"].row
    is_shown = verdicts["within nuisance"] if study else verdicts["label"]
    if len(audit.names) == 1:
        yield "Audit again with the site or the device as the nuisance: it could explain a score."
    held = ["label", *(study.nuisances if study else ())]
    if free := [key for key in audit.names if key not in held]:
        yield (
            f"The scores make no allowance for {_named(audit, free)}, which could not be held "
            "fixed. Read why under the omitted parts, and audit again."
        )
    reversing = [key for key, probe in audit.transfer.items() if is_far_below_chance(probe)]
    if study and (row["score"] is None or (verdicts["confounded"] and not is_shown)):
        confounders = _named(audit, study.confounders or study.nuisances)
        yield (
            f"Collect {units} that match on {confounders} and differ in {_label(audit)}. Until "
            "then, treat the overall score as confounded."
        )
    elif reversing and not is_shown:
        sites = _named(audit, reversing)
        yield f"Check that {_label(audit)} is coded alike in every category of {sites}."
    elif not (is_shown and beats_chance(row)) and (row["high"] or 0.0) > row["chance"]:
        yield (
            f"Collect more {units} if a score of up to {row['high']:z.2f} would matter. Four times "
            "as many would about halve the interval."
        )
    elif study:
        fixed = _named(audit, study.nuisances)
        yield f"Report the score with {fixed} held fixed as the main result: {scored(row)}."
    pooled = {how: own["low"] for how, own in audit.pooled.items() if own["low"] is not None}
    if pooled and row["high"] is not None and max(pooled.values()) > row["high"]:
        how = max(pooled, key=pooled.__getitem__)
        fixed = f" and {_named(audit, study.nuisances)} held fixed" if study else ""
        result = scored(audit.pooled[how])
        yield f'Score whole groups: with pool="{how}"{fixed} the probe gets {result}.'
    if is_shown and beats_chance(row):
        weak = [
            key
            for key, probe in audit.transfer.items()
            if _loses_at_new_sites(audit, key) or not beats_chance(probe.row)
        ]
        if weak:
            yield f"Train on a wider range of {_named(audit, weak)} before relying on a new one."
        yield "Freeze the probe and its threshold, and score it once on an external set."
