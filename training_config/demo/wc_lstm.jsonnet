// WC-LSTM on the model-written Chinese demo corpus.
local wc_lstm = import '../wc_lstm.libsonnet';

wc_lstm({ lexicon: 'fixtures/demo/chinese/lexicon.txt', hidden_size: 64, epochs: 20, batch_size: 16 }) {
  train_data_path: 'fixtures/demo/chinese/train.char.bmes',
  validation_data_path: 'fixtures/demo/chinese/dev.char.bmes',
}
