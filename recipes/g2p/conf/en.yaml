# CMUDict. Each training takes one CPU core for one to three hours.
model: {width: 144, encoder_layers: 4, decoder_layers: 2, dropout: 0.15} # the student
teachers:
  transformer: {width: 144, encoder_layers: 4, decoder_layers: 2, dropout: 0.15}
  lstm: {width: 224, encoder_layers: 2, decoder_layers: 2, heads: 2, dropout: 0.25}
  conv: {width: 160, encoder_layers: 6, decoder_layers: 3, heads: 2, dropout: 0.2}
training:
  epochs: 50
  batch_words: 512
  label_smoothing: 0.1
  optimizer: muon
  learning_rate: 0.004
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 200
  clip_norm: 1
  average: 5
  checkpoint_minutes: 5
distillation:
  dropout: 0 # Soft targets and unlabeled words regularise enough.
  unlabeled_words: 80000
  spliced_words: 320000
  table_copies: 2
  beam: 1
# A student that has learnt the table already needs fewer steps to learn from the ensemble.
fine_tuning: {teacher: transformer, epochs: 20}
