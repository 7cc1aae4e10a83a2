"""The page as headless Chromium draws it."""

from dataclasses import replace
from itertools import pairwise

import pytest

from ner_plugins.evaluation.folds import FOLD_FIELD
from ner_plugins.formats import write_documents
from tests.formats.samples import document, run
from tests.viewer.chromium import details, texts

playwright = pytest.importorskip("playwright.sync_api")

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


def scored(marked, score=0.91):
    return replace(marked, mentions=[replace(each, score=score) for each in marked.mentions])


def test_tab_reaches_each_mention_once_and_shows_its_offsets_and_score(page, show):
    show(list(map(scored, PREDICTED)), GOLD)
    page.get_by_role("checkbox").last.focus()
    reached = []
    for _ in range(8):
        page.keyboard.press("Tab")
        reached.append(details(page))
    assert sorted(reached) == [
        ["correct, predicted ADR: hip pain", "[9, 17) score 0.91"],
        ["correct, predicted ORG: 苏州大学", "[2, 6) score 0.91"],
        ["missed, gold ADR: neck … pain", "[0, 4) [13, 17)"],
        ["spurious, predicted LOC: 苏州", "[2, 4) score 0.91"],
        ["wrong boundary, gold ADR: rash", "[4, 8)"],
        ["wrong boundary, predicted ADR: bad rash", "[0, 8) score 0.91"],
        ["wrong label, gold Drug: aspirin", "[5, 12)"],
        ["wrong label, predicted ADR: aspirin", "[5, 12) score 0.91"],
    ]
    page.keyboard.press("Escape")
    assert details(page) == ["none"]


def test_a_tap_on_any_part_shows_the_details_also_without_a_script(browser):
    with browser.new_context(has_touch=True) as touching:
        page = touching.new_page()
        page.set_content(scored(document(TEXTS[0], ("ADR", "neck", "pain")))._repr_html_())
        parts = page.locator("[data-entry]").all()
        assert len(parts) == 3
        for part in parts:
            part.tap()
            assert details(page) == ["ADR: neck … pain", "[0, 4) [13, 17) score 0.91"]
            part.blur()


@pytest.mark.parametrize("width", [320, 400, 520, 730])
def test_score_tables_show_whole_rows_in_a_narrow_window(page, show, width):
    page.set_viewport_size({"width": width, "height": 800})
    many = [document("pain", ("Adverse_reaction_" * 4, "pain"), id=each) for each in range(127)]
    show(many, many)
    figures = page.locator("#scores :is(th, td)").evaluate_all(
        """cells => cells.map(cell => {
            const range = new Range();
            range.selectNodeContents(cell);
            const text = range.getBoundingClientRect(), box = cell.getBoundingClientRect();
            const isWhole = text.left >= box.left - 1 && text.right <= box.right + 1;
            return [cell.textContent, isWhole && text.right <= innerWidth];
        })"""
    )
    assert ["127", True] in figures
    assert [text for text, is_whole in figures if not is_whole] == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def many_sentences(count=1200):
    """Every third has a drug, and they differ in height."""
    tall = [("Drug", "aspirin"), ("ADR", "aspirin", "pain"), ("ADR", "gave", "pain")]
    return [
        document(f"aspirin gave me pain {number}", *([] if number % 3 else tall))
        for number in range(1, count + 1)
    ]


def test_end_reaches_the_last_sentence_and_tab_skips_none(page, show):
    show(many_sentences())
    page.keyboard.press("End")
    playwright.expect(page.locator(".row").last).to_be_in_viewport(ratio=1)
    page.locator(".row").nth(98).locator("[tabindex='0']").last.focus()
    page.keyboard.press("Tab")
    assert texts(page, ".row:focus-within .place") == ["#102"]


def test_print_has_all_that_the_filters_let_through(page, show):
    show(many_sentences(600))
    toggle(page, "Drug")
    page.get_by_role("searchbox").fill("gave me")
    page.evaluate("addEventListener('afterprint', () => window.printed = true)")
    page.pdf()
    page.emulate_media(media="print")
    drawn = "all => all.filter(each => each.checkVisibility({contentVisibilityAuto: true})).length"
    assert page.evaluate("printed") and page.locator(".ner-text").evaluate_all(drawn) == 200
    assert page.locator(".row:has(.dimmed)").count() == len(marks(page)) == 200


def test_a_reload_keeps_the_filters_and_clear_goes_to_the_top(page, show):
    show(many_sentences())
    toggle(page, "Drug")
    page.get_by_role("searchbox").fill("pain 1")
    kept = texts(page)
    page.evaluate("scrollTo(0, 5000)")
    page.reload()
    assert (texts(page), page.evaluate("scrollY")) == (kept, 0)
    assert page.get_by_role("searchbox").input_value() == "pain 1"
    assert texts(page, "label:has(:checked) .name") == ["Drug"]
    page.evaluate("scrollTo(0, 5000)")
    page.get_by_text("Clear").click()
    playwright.expect(page.get_by_role("status")).to_have_text("1,200 sentences")
    assert page.evaluate("scrollY") == 0
    page.reload()
    assert len(texts(page)) == 1200


def marks(page):
    return page.evaluate(
        """[...CSS.highlights.get('found')].map(mark => {
            const range = new Range();
            range.setStart(mark.startContainer, mark.startOffset);
            range.setEnd(mark.endContainer, mark.endOffset);
            return range.toString();
        })"""
    )


def test_search_finds_and_marks_text_however_it_is_written(page, show):
    written = {
        "café": "Cafe\u0301",
        "cre\u0300me": "crème",
        "10 mg": "10\xa0mg",
        "two  words": "two \t words",
        "metformin": "Met\xadfor\u200bmin",
        "ibm": "ＩＢＭ",
        "STRASSE": "Straße",
        "οδος": "ΟΔΟΣ",
        "can't (1+1)": "can’t (1+1)",
        "하": "하",
    }
    # A mention cuts each match into cells. 한 begins like 하, but is another syllable.
    show([document(f"😀 한 {each} end", ("X", each[0])) for each in written.values()])
    for query, found in written.items():
        page.get_by_role("searchbox").fill(query)
        assert len(texts(page)) == 1
        page.wait_for_function("() => CSS.highlights.get('found').size")
        assert marks(page) == [found.replace("\t", " ")]
    page.get_by_role("searchbox").fill("")
    assert marks(page) == []


# The box of each character of a sentence.
LETTERS = """sentence => {
    const walker = document.createTreeWalker(sentence, NodeFilter.SHOW_TEXT), boxes = [];
    for (let node; (node = walker.nextNode()); ) for (let at = 0; at < node.length; at++) {
        if (node.data[at] === '\\u200d') continue;
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        boxes.push(range.getBoundingClientRect().toJSON());
    }
    return boxes;
}"""
WIDE = "protein_molecule"


@pytest.mark.parametrize(
    "text, mentions",
    [
        ("the antiIL2receptor gene", [(WIDE, "IL2"), (WIDE, "receptor")]),
        ("an (IL-2)-like NF-kB-mediated step", [(WIDE, "IL-2"), (WIDE, "NF-kB")]),
        ("他在京沪公司和苏州大学工作", [(WIDE, "京"), (WIDE, "沪"), ("LOC", "苏州"), (WIDE, "作")]),
        ("ذهبت وبالقاهرة إلى New York City أمس", [(WIDE, "قاه"), ("L", "New"), ("L", "York City")]),
    ],
)
def test_letters_stand_where_they_would_without_any_mention(page, show, text, mentions):
    show([document(text, *mentions), document(text)])
    marked, plain = (each.evaluate(LETTERS) for each in page.locator(".ner-text").all())
    assert [box["x"] for box in marked] == pytest.approx([box["x"] for box in plain], abs=3)


def test_a_word_stays_on_one_line_and_captions_stay_clear_at_any_width(page, show):
    text = "it binds the antiIL2receptor, a gene of (IL-2) in 京沪两地 and xy"
    show([document(text, *[(WIDE, each) for each in ("IL2", "gene", "IL-2", "京", "沪", "y")])])
    word = slice(text.index("anti"), text.index(" a gene"))
    boxes = """bars => bars.map(bar => {
        const {left, right, top} = bar.getBoundingClientRect();
        const caption = getComputedStyle(bar, '::before');
        const overhang = bar.matches('.after') ? parseFloat(caption.width) + 6 : 0;
        return {left, right: right + overhang, top};
    })"""
    for width in range(400, 720, 45):
        page.set_viewport_size({"width": width, "height": 800})
        assert len({box["top"] for box in page.locator(".ner-text").evaluate(LETTERS)[word]}) == 1
        bars = page.locator("main .ner-bar").evaluate_all(boxes)
        bars.sort(key=lambda bar: (bar["top"], bar["left"]))
        assert max(bar["right"] for bar in bars) <= width
        assert all(a["right"] <= b["left"] for a, b in pairwise(bars) if a["top"] == b["top"])


def with_scores(**changes):
    scores = [[0.95], [0.45, 0.9], [0.6], [0.85], []]
    return [
        replace(each, mentions=list(map(rescored, each.mentions, own, strict=True)), **changes)
        for each, own in zip(PREDICTED, scores, strict=True)
    ]


def rescored(mention, score):
    return replace(mention, score=score)


def test_the_curve_stands_beside_the_confused_labels(page, show):
    show(PREDICTED, GOLD)
    assert page.locator("#curve").count() == 0
    show(with_scores(), GOLD)
    assert texts(page, "#confusions td") == ["Drug", "ADR", "1", "100.00"]
    readings = texts(page, "#curve title")
    assert readings[0] == "threshold 0.45, precision 40.00, recall 40.00, F1 40.00"
    assert readings[-1] == "threshold 0.95, precision 100.00, recall 20.00, F1 33.33"
    curve, table = (page.locator(name).bounding_box() for name in ("#curve", "#confusions"))
    assert curve["y"] == table["y"] and curve["x"] + curve["width"] < table["x"]
    assert texts(page) == TEXTS


def test_out_of_fold_predictions_put_the_surest_disputes_first(page, show):
    show(with_scores(fields={FOLD_FIELD: 1}), GOLD)
    assert texts(page) == [TEXTS[number] for number in (3, 2, 1, 0, 4)]
    toggle(page, "wrong label")
    assert texts(page) == ["took aspirin"]
