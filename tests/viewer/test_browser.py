"""The page as headless Chromium draws it."""

import shutil

import pytest

from ner_plugins.formats import write_documents
from tests.formats.samples import document, run

playwright = pytest.importorskip("playwright.sync_api")

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
TEXTS = ["neck and hip pain", "他在苏州大学工作。", "took aspirin", "bad rash today", "All fine."]
GOLD = [
    document(TEXTS[0], ("ADR", "neck", "pain"), ("ADR", "hip pain")),
    document(TEXTS[1], ("ORG", "苏州大学")),
    document(TEXTS[2], ("Drug", "aspirin")),
    document(TEXTS[3], ("ADR", "rash"), id="Post-7"),
    document(TEXTS[4]),
]
PREDICTED = [
    document(TEXTS[0], ("ADR", "hip pain")),
    document(TEXTS[1], ("ORG", "苏州大学"), ("LOC", "苏州")),
    document(TEXTS[2], ("ADR", "aspirin")),
    document(TEXTS[3], ("ADR", "bad rash")),
    document(TEXTS[4]),
]
# For each bar and link: the text above it, and the boxes of both.
GEOMETRY = """parts => parts.map(part => ({
    entry: part.dataset.entry, link: part.matches('.ner-link'), text: part.parentNode.textContent,
    box: part.getBoundingClientRect().toJSON(),
    above: part.parentNode.firstChild.getBoundingClientRect().toJSON()}))"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def open_page(predicted, gold=None):
        arguments = [tmp_path / "predicted.jsonl", "-o", tmp_path / "page.html"]
        write_documents(predicted, arguments[0])
        if gold:
            arguments += ["--gold", tmp_path / "gold.jsonl"]
            write_documents(gold, arguments[-1])
        assert run("show", *arguments) == 0
        page.goto((tmp_path / "page.html").as_uri())

    return open_page


def texts(page, selector=".row:not([hidden]) .ner-text"):
    return page.locator(selector).all_text_contents()


def toggle(page, *names):
    for name in names:
        page.locator(".name").get_by_text(name, exact=True).click()


def test_mistakes_are_scored_and_named_without_colour(page, show):
    show(PREDICTED, GOLD)
    assert texts(page, ".note") == [
        "− missed ADR neck … pain",
        "+ spurious LOC 苏州",
        "× wrong label Drug aspirin but predicted ADR aspirin",
        "↔ wrong boundary ADR rash but predicted ADR bad rash",
    ]
    assert texts(page, "tr:has(th:text-is('all')) td") == ["40.00"] * 3 + ["2", "5", "5"]
    captions = "bars => bars.map(bar => bar.dataset.caption)"
    gold_only = page.locator("main .gold[data-caption]").evaluate_all(captions)
    assert gold_only == ["− ADR", "2/2", "× Drug", "↔ ADR"]


def test_filters_combine_and_count(page, show):
    show(PREDICTED, GOLD)
    assert texts(page) == TEXTS
    toggle(page, "missed", "spurious", "wrong label")
    assert texts(page) == TEXTS[:3]
    assert texts(page, "label:has([name=label]) .count") == ["2", "1", "1", "0"]
    toggle(page, "ADR")
    assert texts(page) == [TEXTS[0], TEXTS[2]]
    toggle(page, "discontinuous")
    assert (texts(page), texts(page, "[role=status]")) == (TEXTS[:1], ["1 of 5 sentences"])
    assert texts(page, ".row:not([hidden]) .ner-cell:has(.dimmed)") == ["hip ", "pain"]
    page.get_by_text("Clear").click()
    playwright.expect(page.get_by_role("status")).to_have_text("5 sentences")
    for query, expected in {"苏州大": TEXTS[1:2], "post-7": TEXTS[3:4], "absent": []}.items():
        page.get_by_role("searchbox").fill(query)
        assert texts(page) == expected
    assert page.get_by_text("No sentence matches").is_visible()


def test_pointing_at_a_fragment_lights_the_whole_mention(page, show):
    show(GOLD)
    page.locator(".ner-link").first.hover()
    assert texts(page, ".ner-cell:has(.ner-bar.lit)") == ["neck", "pain"]
    assert "[0, 4) [13, 17)" in page.locator(".ner-link").first.get_attribute("title")


@pytest.mark.parametrize("gap", [" and then, much later on," * 4, "以及随后出现的各种" * 6])
def test_bars_lie_under_their_text_across_wrapped_lines(page, show, gap):
    page.set_viewport_size({"width": 360, "height": 800})
    text = f"left neck{gap}\nhip pain."
    show([document(text, ("ADR", "left neck", "pain"), ("Side", "left"), ("ADR", "hip pain"))])
    parts = page.locator("main [data-entry]").evaluate_all(GEOMETRY)
    assert len({part["above"]["top"] for part in parts}) > 2
    for part in parts:
        box, above = part["box"], part["above"]
        assert (box["left"], box["right"]) == pytest.approx((above["left"], above["right"]))
        assert above["bottom"] <= box["top"] < box["bottom"] and box["right"] <= 360
    long = [part for part in parts if part["entry"] == "1"]
    assert "".join(part["text"] for part in long if not part["link"]) == "left neckpain"
    assert "".join(part["text"] for part in long if part["link"]) == f"{gap}↵hip "
    depths = [p["box"]["top"] + p["box"]["height"] / 2 - p["above"]["bottom"] for p in long]
    assert max(depths) - min(depths) < 1


def test_text_labels_and_ids_stay_text_on_the_page_and_in_a_notebook(page, show):
    text = "</script><img src=x> &amp; {{ 1 }} $a$ <!-- rash"
    label = '"><i>x</i></script></style>'
    marked = document(text, (label, "<img", "rash"), ("__proto__", "&amp;"), id="<u>id</u>")
    show([marked], [document(text)])
    toggle(page, label)
    assert (texts(page), texts(page, ".place")) == ([text], ["#1"])
    show([marked])
    assert texts(page, ".place") == ["<u>id</u>"]
    assert page.locator("img, i, u").count() == 0
    page.goto("about:blank")
    page.set_content(marked._repr_html_())
    assert texts(page, ".ner-text") == [text]
    assert page.locator("img, i, script").count() == 0
    bars = page.locator("[data-caption]")
    assert label in [bar.get_attribute("data-caption") for bar in bars.all()]
    assert bars.first.bounding_box()["height"] == 16


def test_five_thousand_sentences_are_drawn_as_they_are_reached(page, show):
    many = [document(f"pain {number}", ("ADR", "pain")) for number in range(4999)]
    show([*many, document("took aspirin", ("Drug", "aspirin"))])
    rows = page.locator(".row:not([hidden])")
    assert rows.count() == 100
    page.keyboard.press("End")
    playwright.expect(rows).to_have_count(200)
    toggle(page, "Drug")
    assert texts(page) == ["took aspirin"]
