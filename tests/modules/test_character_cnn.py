import numpy as np
import torch
from allennlp.data import Vocabulary

from ner_plugins.dataset_readers.indexers import SpellingIndexer
from ner_plugins.features.token_batch import TokenBatch
from ner_plugins.modules.embedders.character_cnn import CharacterCnn


def test_it_equals_a_convolution_over_each_word_alone():
    vocab = Vocabulary(tokens_to_add={"token_characters": list(" abc")})
    cnn, words = CharacterCnn(vocab, 4, 5), ["a", "cabz", "a", "ab" * 20 + "c"]
    tensors = SpellingIndexer(max_characters=6).index_batch(
        TokenBatch([words]), np.ones((1, 4), bool), vocab
    )
    kernel = cnn.filters.weight.view(5, 3, 4).transpose(1, 2)
    for word, vector in zip([*words[:3], "abaabc"], cnn(**tensors)[0], strict=True):
        ids = torch.tensor([vocab.get_token_index(c, "token_characters") for c in f" {word} "])
        features = torch.conv1d(cnn.embedding(ids).T[None], kernel, cnn.filters.bias, padding=1)
        torch.testing.assert_close(vector, features[0].relu().amax(1))
