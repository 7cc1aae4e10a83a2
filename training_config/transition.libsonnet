// The stack and buffer parser over word vectors, a character CNN and a BiLSTM.
local common = import 'common.libsonnet';

local defaults = {
  vectors: null,  // a GloVe or word2vec text file, or 'spacy:PACKAGE'
  word_dim: 50,
  word_dropout: 0.1,
  filters: 64,
  extra_dim: 0,  // the width of any embedder that a recipe adds
  encoder_size: 128,
  encoder_layers: 2,
  parser_dim: 96,
  history_dim: 32,
  hidden_dim: 128,
  attention: 'buffer',
  dropout: 0.4,
  epochs: 20,
  batch_size: 32,
  learning_rate: 0.004,
  weight_decay: 0.05,
};

function(changes={})
  local settings = defaults + changes;
  common.training(settings) {
    dataset_reader: {
      type: 'mentions',
      token_indexers: { tokens: { type: 'words' }, characters: { type: 'spellings' } },
    },
    model: {
      type: 'transition_ner',
      text_field_embedder: {
        token_embedders: {
          tokens: {
            type: 'word_embedding',
            embedding_dim: settings.word_dim,
            pretrained_file: settings.vectors,
            word_dropout: settings.word_dropout,
          },
          characters: { type: 'character_cnn', num_filters: settings.filters },
        },
      },
      encoder: {
        type: 'compiled_bilstm',
        input_size: settings.word_dim + settings.filters + settings.extra_dim,
        hidden_size: settings.encoder_size,
        num_layers: settings.encoder_layers,
        dropout: settings.dropout,
      },
      stack_dim: settings.parser_dim,
      history_dim: settings.history_dim,
      hidden_dim: settings.hidden_dim,
      attention: settings.attention,
      dropout: settings.dropout,
    },
  }
