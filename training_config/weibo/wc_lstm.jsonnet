// WC-LSTM on Weibo. Its lexicon and vectors are spaCy's zh_core_web_md, which it needs.
local wc_lstm = import '../wc_lstm.libsonnet';

wc_lstm({
  lexicon: 'spacy:zh_core_web_md',
  strategy: 'soft',
  dim: 100,
  word_dropout: 0.5,
  epochs: 12,
  batch_size: 16,
  learning_rate: 0.005,
}) {
  train_data_path: 'data/weibo/train.char.bmes',
  validation_data_path: 'data/weibo/dev.char.bmes',
  trainer+: { moving_average: { type: 'exponential', decay: 0.995 } },
}
