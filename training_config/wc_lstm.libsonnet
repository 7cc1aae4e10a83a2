// WC-LSTM with a CRF, over characters and the words of a lexicon.
local checked_settings = import 'checked_settings.libsonnet';
local common = import 'common.libsonnet';
local words = import 'words.libsonnet';

local defaults = words.transformer_defaults {
  tokenizer: 'characters',
  lexicon: null,  // a word list, a jieba dictionary, a vector file or 'spacy:PACKAGE'
  vectors: null,  // for characters; by default, the lexicon's
  single_characters: false,
  strategy: 'average',
  bigrams: false,
  dim: 50,
  word_dropout: 0.3,
  hidden_size: 100,
  dropout: 0.5,
  restyled_share: 0,  // of training sentences, rewritten in lower or upper case or unpunctuated
  epochs: 20,
  patience: null,  // stop after so many epochs with no gain
  batch_size: 32,
  learning_rate: 0.008,
  weight_decay: 0.05,
};

function(changes={})
  local settings = checked_settings(defaults, changes);
  local embedding = { embedding_dim: settings.dim, word_dropout: settings.word_dropout };
  common.training(settings) {
    dataset_reader: {
      type: 'chinese_lexicon',
      tokenizer: settings.tokenizer,
      token_indexers: { tokens: { type: 'words' } },
      lexicon: settings.lexicon,
      single_characters: settings.single_characters,
      bigrams: settings.bigrams,
    },
    model: {
      type: 'wc_lstm_crf',
      text_field_embedder: {
        token_embedders: {
          tokens: embedding {
            type: 'word_embedding',
            pretrained_file: if settings.vectors == null then settings.lexicon else settings.vectors,
            [if settings.tokenizer == 'characters' then 'word_length']: 1,
            word_dropout: 0.05,
          },
          [if settings.bigrams then 'bigrams']: embedding {
            type: 'word_embedding',
            vocab_namespace: 'bigrams',
          },
        },
      },
      [if settings.lexicon != null then 'word_embedding']: embedding {
        pretrained_file: settings.lexicon,
      },
      strategy: settings.strategy,
      hidden_size: settings.hidden_size,
      dropout: settings.dropout,
      [if settings.restyled_share > 0 then 'restyled_share']: settings.restyled_share,
    },
  } + words.with_transformer(settings)
