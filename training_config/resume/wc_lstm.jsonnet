// WC-LSTM on Resume, with jieba's dictionary for a lexicon.
local wc_lstm = import '../wc_lstm.libsonnet';

wc_lstm({
  lexicon: 'data/jieba/dict.txt',
  dropout: 0.55,
  word_dropout: 0.4,
  epochs: 26,
  batch_size: 16,
}) {
  train_data_path: 'data/resume/train.char.bmes',
  validation_data_path: 'data/resume/dev.char.bmes',
  trainer+: { moving_average: { type: 'exponential', decay: 0.999 } },
}
