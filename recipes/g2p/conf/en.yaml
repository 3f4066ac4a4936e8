# CMUDict on two CPU cores. Each training takes one of them for less than half an hour.
model: {width: 128, encoder_layers: 3, decoder_layers: 2} # the student
teachers:
  transformer: {width: 192, encoder_layers: 3, decoder_layers: 2, expansion: 3}
  lstm: {width: 256, encoder_layers: 2, decoder_layers: 2, heads: 2, dropout: 0.2}
  conv: {width: 192, encoder_layers: 5, decoder_layers: 3, heads: 2, dropout: 0.15}
training:
  epochs: 20
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 100
  clip_norm: 1
  average: 3
  checkpoint_minutes: 5
distillation:
  unlabeled_words: 200000
