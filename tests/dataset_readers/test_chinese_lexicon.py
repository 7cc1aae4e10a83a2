import numpy as np
import pytest
from allennlp.data import Batch, Vocabulary

from ner_plugins.dataset_readers.chinese_lexicon import ChineseLexiconReader
from ner_plugins.dataset_readers.passage_field import index_sentences
from tests.support import real_data


@pytest.mark.parametrize(
    "rows",
    [
        "在 O\n苏 B-ORG\n州 M-ORG\n大 M-ORG\n学 E-ORG\n",
        "在 O\n苏 B-ORG\n州 I-ORG\n大 I-ORG\n学 I-ORG\n",
        "在 O\n苏 B-ORG\n州 I-ORG\n大 I-ORG\n学 E-ORG\n",
        "在0\tO\n苏0\tB-ORG\n州1\tI-ORG\n大0\tI-ORG\n学1\tI-ORG\n",
    ],
)
def test_characters_tags_and_lexicon_words(tmp_path, rows):
    (tmp_path / "rows.train").write_text(rows, encoding="utf-8")
    (tmp_path / "words").write_text("苏州\n大学\n苏州大学\n洛阳\n在\n", encoding="utf-8")
    reader = ChineseLexiconReader(str(tmp_path / "words"), bigrams=True)
    instances = list(reader.read(str(tmp_path / "rows.train")))
    vocab = Vocabulary.from_instances(instances)
    batch = Batch(instances).as_tensor_dict()["batch"]
    [passage] = batch.passages
    assert list(passage.tokens.words) == list("在苏州大学")
    assert passage.token_gold() == [("ORG", (1, 2, 3, 4))]

    mask = np.arange(5) < np.array([[2], [5]])
    tensors = index_sentences(["洛阳", passage.tokens.words], mask, batch.indexers, vocab)
    matches = {name: values.tolist() for name, values in tensors["lexicon"].items()}
    words = [vocab.get_token_from_index(index, "lexicon_known") for index in matches["known"]]
    assert sorted(zip(matches["first"], matches["last"], words, strict=True)) == [
        (0, 1, "洛阳"),
        (3, 4, "苏州"),
        (3, 6, "苏州大学"),
        (5, 6, "大学"),
    ]
    assert "洛阳" not in vocab.get_token_to_index_vocabulary("lexicon")
    bigrams = tensors["bigrams"]["tokens"][1].tolist()
    assert [vocab.get_token_from_index(i, "bigrams") for i in bigrams[-2:]] == ["大学", "学 "]


@pytest.mark.parametrize(
    ("name", "sentences", "mentions"),
    [
        ("resume/test.char.bmes", 477, 1630),
        ("weibo/train.char.bmes", 1350, 1895),
        ("weibo/weiboNER_2nd_conll.train", 1350, 1895),
    ],
)
def test_real_files_as_they_come(name, sentences, mentions):
    read = [i["batch"].passage for i in ChineseLexiconReader().read(str(real_data(name)))]
    assert (len(read), sum(len(passage.gold) for passage in read)) == (sentences, mentions)
