import pytest
import torch
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import TextField

from ner_plugins.tagging import feature_indexer as features
from ner_plugins.tagging.reader import TokenTagsReader

INDEXERS = {"tokens": features.FeatureIndexer(affix_length=3)}


def ours(words):
    reader = TokenTagsReader(INDEXERS)
    instance = reader.text_to_instance(words)
    reader.apply_token_indexers(instance)
    return instance


def theirs(words):
    return Instance({"tokens": TextField([Token(word) for word in words], INDEXERS)})


def indexed(field, sentences):
    vocab = Vocabulary.from_instances([field(["Walked", "B52", "苏州"])])
    batch = Batch(list(map(field, sentences)))
    batch.index_instances(vocab)
    return vocab, batch.as_tensor_dict()["tokens"]["tokens"]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (features.UNCASED, "苏州 37 ..."),
        (features.LOWER, "the é 3rd"),
        (features.UPPER, "IBM U.S. 3M"),
        (features.CAPITALISED, "Paris I Éric B52"),
        (features.MIXED, "iPhone McCoy"),
    ],
)
def test_capitalisation(case, words):
    assert set(map(features.case_of, words.split())) == {case}


def test_words_lose_case_and_digits_and_keep_both_ends():
    vocab, tensors = indexed(ours, [["WALKED", "b17", "苏", "ax"]])
    words = [vocab.get_token_from_index(index) for index in tensors["tokens"][0].tolist()]
    assert words == ["walked", "b00", "@@UNKNOWN@@", "@@UNKNOWN@@"]
    names = vocab.get_index_to_token_vocabulary("affix_characters") | {0: "_", 1: "?"}
    affixes = ["".join(map(names.get, row)) for row in tensors["affixes"][0].tolist()]
    assert affixes == ["waldek", "b0000b", "苏__苏__", "a?_?a_"]


def test_a_text_field_gives_the_same_tensors():
    sentences = [["Walked"], ["b17", "\ud83d", "苏州"]]
    torch.testing.assert_close(indexed(theirs, sentences)[1], indexed(ours, sentences)[1])
