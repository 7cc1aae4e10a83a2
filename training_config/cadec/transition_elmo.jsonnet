// The parser as published: the paper's sizes, GloVe 100d and frozen ELMo 5.5B.
local transition = import '../transition.libsonnet';
local elmo = 'data/elmo/elmo_2x4096_512_2048cnn_2xhighway_5.5B';

transition((import 'paper_sizes.libsonnet') {
  vectors: 'data/glove/glove.6B.100d.txt',
  extra_dim: 1024,
}) + (import 'corpus.libsonnet') + {
  dataset_reader+: { token_indexers+: { elmo: { type: 'elmo_characters' } } },
  model+: {
    text_field_embedder+: {
      token_embedders+: {
        elmo: {
          type: 'cached_elmo',
          options_file: elmo + '_options.json',
          pretrained_file: elmo + '_weights.hdf5',
        },
      },
    },
  },
}
