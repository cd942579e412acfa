"""Python in the page, on the site that `make live` completes."""

import pytest
from playwright.sync_api import expect

from tools.checks import chapter
from tools.sphinx.live import questions

CHAPTER = "html/book/decomposition/02-svd.html"
CALCULATOR = "html/book/reference/svd-step-by-step.html"
ASK_ALL = """async (requests) => {
  const { Python } = await import("../../_static/live/python.js");
  const python = new Python(0);
  return Promise.all(requests.map((request) => python.ask(request, () => {})));
}"""


def press(form, name):
    form.get_by_role("button", name=name, exact=True).click()


def results(form):
    """What the form shows, once Python has finished."""
    expect(form).to_have_attribute("aria-busy", "false", timeout=120_000)
    return form.locator(".live-results")


def run(form, text):
    field = form.locator("textarea, input")
    field.fill(text)
    field.press("Shift+Enter")
    return results(form)


def test_every_try_cell_prints_what_its_notebook_does(visit, faults):
    notebooks = map(chapter.read, chapter.pages("*.ipynb"))
    cells = [cell for each in notebooks for cell in each.cells if "try" in chapter.tags(cell)]
    requests = [{"task": "cells", "code": cell.source} for cell in cells]
    shown = visit(CALCULATOR).evaluate(ASK_ALL, requests)

    def saved(output):
        data = output.get("data", {})
        if "text/latex" in data:
            return data["text/latex"].strip("$")
        return output.get("text") or data["text/plain"] + "\n"

    assert len(cells) >= 2 * len(chapter.chapters()) and faults == []
    assert ["".join(text for _, text in outputs) for outputs in shown] == [
        "".join(map(saved, cell.outputs)) for cell in cells
    ]


def test_a_cell_is_edited_run_stopped_and_reset_by_keyboard(visit, faults):
    page = visit(CHAPTER, width=390)
    cell = page.locator(".tag_try").first
    form, saved, editor = (cell.locator(part) for part in ("form", ".cell_output", "textarea"))
    original = editor.input_value()
    assert page.workers == []

    editor.press("Tab")
    for key in ("ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert results(form).inner_text().strip() == saved.locator("pre").text_content().strip()
    expect(saved).to_be_hidden()

    shown = run(form, "import sympy\nprint('<b>$x$</b>')\nsympy.sqrt(8)")
    assert shown.locator("pre").inner_text().strip() == "<b>$x$</b>"
    assert (shown.locator("b").count(), shown.locator("mjx-msqrt").count()) == (0, 1)
    for package in ("scipy", "matplotlib"):
        expect(run(form, f"import {package}")).to_contain_text(f"{package}, which is not available")
    error = run(form, "x = 0\n1 / x").inner_text().strip()
    assert error == "Line 2: 1 / x\nZeroDivisionError: division by zero"

    editor.fill("while True: pass")
    editor.press("Control+Enter")
    expect(form.get_by_role("status")).to_have_text("Running…")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(results(form)).to_have_text("Stopped.")
    expect(form.get_by_role("button", name="Run")).to_be_focused()
    expect(run(form, "6 * 7")).to_have_text("42")

    press(form, "Reset")
    expect(saved).to_be_visible()
    assert editor.input_value() == original and results(form).inner_text() == ""
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.url.endswith(CHAPTER) and faults == []


def test_an_exercise_marks_answers(visit, faults):
    page = visit(CHAPTER)
    asked = questions(chapter.read(chapter.chapters()[1]))
    expect(page.locator(".exercise form")).to_have_count(sum(map(len, asked.values())))
    form = page.locator("#ex-svd-by-hand form").first
    for text, verdict in [
        ("√10, 4 sqrt(10)", "right"),
        ("12.65 3.16", "close"),
        ("160, 10", "wrong"),
        ("<img src=x>", "unread"),
    ]:
        assert run(form, text).locator("p").get_attribute("class") == f"live-{verdict}"
    form.locator("input").fill("1")
    expect(results(form)).to_be_empty()
    assert faults == []


def test_the_calculator_works_out_each_example(visit, faults):
    page = visit(CALCULATOR, width=390)
    form = page.locator(".live-calculator")
    for example, words in {
        "Square": "The rank is 2",
        "Wide": "more columns than rows",
        "Singular": "The rank is 1",
        "Tied": "is a tie",
        "Zero": "the rank is zero",
        "No short form": "go on in decimals",
    }.items():
        press(form, example)
        press(form, "Work it out")
        expect(results(form)).to_contain_text(words)
        assert form.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(run(form, "1 2\n3")).to_contain_text("different lengths")
    assert faults == []


def test_a_failed_download_is_reported_and_tried_again(visit):
    page = visit(CALCULATOR)
    form = page.locator(".live-calculator")
    page.context.route("**/pyodide.mjs", lambda route: route.abort(), times=1)
    expect(run(form, "2")).to_contain_text("could not be loaded")
    expect(run(form, "2")).to_contain_text("The rank is 1")


@pytest.mark.parametrize("is_from_disk", [False, True], ids=["no runtime", "from disk"])
def test_without_python_the_cells_are_ordinary(is_from_disk, visit, faults, address):
    page = visit("html/genindex.html")
    page.route("**/runtime.json", lambda route: route.fulfill(json={"megabytes": 0}))
    site = (chapter.ROOT / "_build").as_uri() if is_from_disk else address
    page.goto(f"{site}/{CHAPTER}", wait_until="networkidle")
    assert page.locator(".tag_try .cell_input pre").count() >= 2
    assert page.locator("article form").count() == 0 and faults == []
