// One tag for each token: token features, a window, an encoder, and a softmax that may also read
// the tags before it. docs/taggers.md describes the parts.
local checked_settings = import 'checked_settings.libsonnet';
local common = import 'common.libsonnet';

local defaults = {
  reader: { type: 'token_tags' },
  vectors: null,  // a GloVe or word2vec text file, or 'spacy:PACKAGE'
  word_dim: 50,
  word_dropout: 0.1,
  filters: 0,  // of a character CNN beside the token features
  pos_dim: 0,  // above 0, the reader needs `pos_column` or `pos_tagger`
  pos_vectors: null,
  pos_namespace: 'pos_tags',
  radius: 1,
  gating: 'scalar',
  gate_dropout: 0.1,
  encoder: null,  // without its input_size; null leaves the window to the hidden layer
  hidden_dim: if self.encoder == null then 300 else null,
  history: 0,
  tag_dim: 50,
  tag_vectors: null,
  beam_size: 5,
  input_dropout: 0.1,
  dropout: 0.2,
  simple_tagger: false,  // true puts AllenNLP's own model on the same inputs and encoder
  epochs: 10,
  patience: null,  // stop after so many epochs with no gain
  batch_size: 32,
  learning_rate: 0.005,
  weight_decay: 0.05,
};

function(changes={})
  local settings = checked_settings(defaults, changes);
  // A word has 5 numbers for its case, and 5 for each of its first and last five characters.
  local size = settings.word_dim + 55 + settings.filters + settings.pos_dim;
  local slots = if settings.gating == 'average' then 1 else 2 * settings.radius + 1;
  local by_length(size) = { batch_sampler: { type: 'bucket', batch_size: size, sorting_keys: ['tokens'] } };
  local embedding(dim, file) = { embedding_dim: dim, pretrained_file: file };
  common.training(settings) {
    dataset_reader: settings.reader {
      token_indexers: {
        tokens: { type: 'token_features' },
        [if settings.filters > 0 then 'characters']: { type: 'spellings' },
      },
    },
    data_loader: by_length(settings.batch_size),
    validation_data_loader: by_length(128),
    trainer+: { validation_metric: '+accuracy' },
    // Without this entry `simple_tagger` stops at a tag that training never had.
    [if settings.simple_tagger then 'vocabulary']: { tokens_to_add: { labels: ['@@UNKNOWN@@'] } },
    model: {
      text_field_embedder: {
        token_embedders: {
          tokens: {
            type: 'token_features',
            word_embedding: embedding(settings.word_dim, settings.vectors) {
              word_dropout: settings.word_dropout,
            },
          },
          [if settings.filters > 0 then 'characters']: { type: 'character_cnn', num_filters: settings.filters },
        },
      },
    } + if settings.simple_tagger then {
      type: 'simple_tagger',
      encoder: settings.encoder { input_size: size },
    } else {
      type: 'beam_tagger',
      encoder: {
        type: 'dynamic_window',
        input_size: size,
        radius: settings.radius,
        gating: settings.gating,
        gate_dropout: settings.gate_dropout,
        [if settings.encoder != null then 'encoder']: settings.encoder { input_size: slots * size },
      },
      hidden_dim: settings.hidden_dim,
      history: settings.history,
      beam_size: settings.beam_size,
      tag_embedding: embedding(settings.tag_dim, settings.tag_vectors),
      [if settings.pos_dim > 0 then 'pos_embedding']: embedding(settings.pos_dim, settings.pos_vectors),
      pos_namespace: settings.pos_namespace,
      input_dropout: settings.input_dropout,
      dropout: settings.dropout,
    },
  }
