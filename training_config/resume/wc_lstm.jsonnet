// WC-LSTM on Resume, with jieba's dictionary for a lexicon.
local wc_lstm = import '../wc_lstm.libsonnet';

wc_lstm({ lexicon: 'data/jieba/dict.txt', epochs: 15 }) {
  train_data_path: 'data/resume/train.char.bmes',
  validation_data_path: 'data/resume/dev.char.bmes',
}
