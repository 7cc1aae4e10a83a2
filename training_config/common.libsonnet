// What every recipe shares.
{
  // `settings` needs epochs, patience, batch_size, learning_rate and weight_decay.
  training(settings):: {
    // A progress bar and one line an epoch on screen; the full log goes to out.log.
    type: 'ner_plugins',
    random_seed: 1,
    numpy_seed: 1,
    pytorch_seed: 1,
    // Without this, AllenNLP would take words from dev and test too.
    datasets_for_vocab_creation: ['train'],
    data_loader: {
      batch_sampler: { type: 'bucket', batch_size: settings.batch_size, sorting_keys: ['batch'] },
    },
    // The models sort and split a large batch by length themselves.
    validation_data_loader: { batch_size: 1024 },
    trainer: {
      num_epochs: settings.epochs,
      // The rate falls to zero at the last epoch and the best come late, so none is set by default.
      patience: settings.patience,
      validation_metric: '+f1',
      optimizer: {
        type: 'fused_adamw',
        lr: settings.learning_rate,
        weight_decay: settings.weight_decay,
      },
      learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 100 },
      grad_norm: 5,
      checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
      callbacks: [{ type: 'tensorboard' }],
      run_confidence_checks: false,
    },
  },
}
