from collections import Counter, defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from ner_plugins.core.document import Document, Mention
from ner_plugins.viewer.entries import compared_entries, excerpts_of, plain_entries
from ner_plugins.viewer.layout import Layout
from ner_plugins.viewer.runs import runs_of
from tests.formats.samples import document

TEXT = " Neck, hip and knee pain (all week long, day and night).\n"
TEXT += "他在苏州大学附属第一医院的急诊科工作。 "

edges = st.sets(st.integers(0, len(TEXT)), min_size=2, max_size=6).map(sorted)
spans = edges.map(lambda edges: tuple(zip(edges[::2], edges[1::2], strict=False)))
mentions = st.lists(st.builds(Mention, st.sampled_from("AB"), spans), max_size=4)


@settings(max_examples=150)
@given(mentions, mentions, mentions)
def test_bars_cover_exactly_their_mentions_and_never_collide(missed, found, shared):
    gold, predicted = Document(TEXT, missed + shared), Document(TEXT, found + shared)
    covered, lanes, names, drawn = defaultdict(list), defaultdict(set), Counter(), ""
    for excerpt in excerpts_of(gold, compared_entries(gold.mentions, predicted.mentions)):
        offset = excerpt.start
        for cell in (cell for run in runs_of(TEXT, excerpt) for cell in run.cells):
            assert offset == cell.start < cell.end
            assert len({bar.lane for bar in cell.bars}) == len(cell.bars)
            for bar in cell.bars:
                covered[bar.mention] += [] if bar.is_link else range(cell.start, cell.end)
                lanes[bar.mention].add(bar.lane)
                names[bar.mention] += bar.takes_focus and bar.mention.label in bar.caption.text
            offset, drawn = cell.end, drawn + TEXT[cell.start : cell.end]
    assert "".join(drawn.split()) == "".join(TEXT.split())
    for mention in {*gold.mentions, *predicted.mentions}:
        assert covered[mention] == [place for span in mention.spans for place in range(*span)]
        assert len(lanes[mention]) == names[mention] == 1


def test_inner_mentions_lie_nearer_the_text():
    nested = document(
        "IL-2 gene locus", ("c", "IL-2 gene locus"), ("a", "IL-2"), ("b", "IL-2 gene")
    )
    [excerpt] = excerpts_of(nested, plain_entries(nested.mentions))
    first, *_ = Layout(nested.text, excerpt).cells
    assert {bar.mention.label: bar.lane for bar in first.bars} == {"a": 1, "b": 2, "c": 3}


def test_no_cell_parts_a_letter_from_its_marks():
    family, thai = "👨\u200d👩\u200d👧", "ที่นี่" * 30
    marked = document(f"cafe\u0301 {family} {thai}", ("A", "cafe"), ("B", "👩"), ("C", thai))
    [excerpt] = excerpts_of(marked, plain_entries(marked.mentions))
    cells = [cell for cell in Layout(marked.text, excerpt).cells if cell.bars]
    first, second, *wrapped = [marked.text[cell.start : cell.end] for cell in cells]
    assert (first, second, "".join(wrapped)) == ("cafe\u0301", family, thai)
    assert len(wrapped) > 1 and {each[0] for each in wrapped} <= set("ทน")
