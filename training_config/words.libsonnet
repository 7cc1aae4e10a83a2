// What the parser and the span grid share: a reader, embedders and a BiLSTM.
local common = import 'common.libsonnet';

{
  transformer_defaults:: {
    transformer: null,  // a name on the Hugging Face hub, or a folder
    transformer_dim: 768,
    mixed_layers: null,  // such as [6, 8]: a frozen transformer, read in context; the next four do not apply
    transformer_rate: 5e-5,
    transformer_layers: null,  // keep only the lowest so many
    frozen_layers: 0,
    cache_megabytes: 2048,  // for what the frozen layers make of train and dev
  },

  with_transformer(settings)::
    if settings.transformer == null then {}
    else if settings.mixed_layers == null then $.with_tunable_transformer(settings)
    else $.with_frozen_transformer(settings),

  with_frozen_transformer(settings):: {
    dataset_reader+: { token_indexers+: { pieces: { type: 'text_pieces' } } },
    model+: {
      text_field_embedder+: {
        token_embedders+: {
          pieces: {
            type: 'frozen_transformer',
            pretrained_file: settings.transformer,
            layers: settings.mixed_layers,
          },
        },
      },
    },
    trainer+: { callbacks+: [{ type: 'standardise_transformer' }] },
  },

  with_tunable_transformer(settings):: {
    dataset_reader+: { token_indexers+: { pieces: { type: 'word_pieces' } } },
    model+: {
      text_field_embedder+: {
        token_embedders+: {
          pieces: {
            type: 'transformer',
            pretrained_file: settings.transformer,
            layers: settings.transformer_layers,
            frozen_layers: settings.frozen_layers,
            cache_megabytes: settings.cache_megabytes,
          },
        },
      },
    },
    // Also while every layer is frozen, since an override may thaw some.
    trainer+: {
      optimizer+: {
        parameter_groups: [[['\\.transformer\\.'], { lr: settings.transformer_rate }]],
      },
    },
  },

  defaults:: self.transformer_defaults {
    tokenizer: 'words',  // or 'characters', for Chinese
    vectors: null,  // a GloVe or word2vec text file, or 'spacy:PACKAGE'
    word_dim: 50,
    word_dropout: 0.2,
    filters: 64,  // of the character CNN; 0 for none
    lexicon: null,  // for Chinese: a word list, a jieba dictionary or vectors
    strategy: 'average',
    extra_dim: 0,  // the width of any embedder that a recipe adds
    encoder_size: 160,
    encoder_layers: 1,
    dropout: 0.5,
    restyled_share: 0,  // of training sentences, rewritten in lower or upper case or unpunctuated
    epochs: 16,
    patience: null,  // stop after so many epochs with no gain
    batch_size: 32,
    learning_rate: 0.004,
    weight_decay: 0.05,
  },

  config(settings)::
    local embedding = { embedding_dim: settings.word_dim, word_dropout: settings.word_dropout };
    local inputs = {
      tokens: {
        dim: settings.word_dim,
        indexer: { type: 'words' },
        embedder: embedding {
          type: 'word_embedding',
          pretrained_file: settings.vectors,
          [if settings.tokenizer == 'characters' then 'word_length']: 1,
        },
      },
      [if settings.filters > 0 then 'characters']: {
        dim: settings.filters,
        indexer: { type: 'spellings' },
        embedder: { type: 'character_cnn', num_filters: settings.filters },
      },
      [if settings.lexicon != null then 'lexicon']: {
        dim: settings.word_dim * if settings.strategy == 'soft' then 4 else 2,
        indexer: { type: 'lexicon', source: settings.lexicon },
        embedder: {
          type: 'lexicon',
          word_embedding: embedding { pretrained_file: settings.lexicon },
          strategy: settings.strategy,
        },
      },
    };
    local each(part) = { [name]: inputs[name][part] for name in std.objectFields(inputs) };
    local added = settings.extra_dim + if settings.transformer == null then 0 else settings.transformer_dim;
    local add(total, dim) = total + dim;
    common.training(settings) {
      dataset_reader: {
        type: 'mentions',
        tokenizer: settings.tokenizer,
        token_indexers: each('indexer'),
      },
      model: {
        text_field_embedder: { token_embedders: each('embedder') },
        encoder: {
          type: 'compiled_bilstm',
          input_size: std.foldl(add, std.objectValues(each('dim')), added),
          hidden_size: settings.encoder_size,
          num_layers: settings.encoder_layers,
          dropout: settings.dropout,
        },
        dropout: settings.dropout,
        [if settings.restyled_share > 0 then 'restyled_share']: settings.restyled_share,
      },
    } + $.with_transformer(settings),
}
