import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.errors import InputError


def test_fragments_are_sorted_and_merged_and_mentions_made_distinct():
    mentions = [
        Mention("ADR", ((13, 17), (9, 12))),
        Mention("ADR", ((9, 17),), 0.5),
        Mention("ADR", ((13, 17), (0, 4))),
    ]
    document = Document("neck and hip pain", mentions)
    assert [m.spans for m in document.mentions] == [((0, 4), (13, 17)), ((9, 17),)]
    assert [m.text_in(document.text) for m in document.mentions] == ["neck pain", "hip pain"]


@pytest.mark.parametrize("spans", [(), ((2, 2),), ((-1, 2),), ((0, 5),)])
def test_offsets_outside_the_text_are_refused(spans):
    with pytest.raises(InputError, match="'ADR' mention"):
        Document("rash", [Mention("ADR", spans)])
