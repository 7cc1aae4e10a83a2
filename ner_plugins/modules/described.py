"""Where a model's parts find its `Description`: on the vocabulary, which every one is given."""

from allennlp.data import Vocabulary

from ner_plugins.archives.description import Description


def is_described(vocab: Vocabulary) -> bool:
    return hasattr(vocab, "description")


def description_of(vocab: Vocabulary) -> Description:
    if not is_described(vocab):
        vocab.description = Description()
    return vocab.description
