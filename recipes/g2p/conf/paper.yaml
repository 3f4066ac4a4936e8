# The size of Sun et al. (2019), for a GPU: width 256, and a student of 6+6 layers. The paper's small
# student has 1+1. The training settings are untuned starting points.
model: {width: 256, encoder_layers: 6, decoder_layers: 6, dropout: 0.2}
teachers:
  transformer: {width: 256, encoder_layers: 6, decoder_layers: 6, dropout: 0.3}
  lstm: {width: 512, encoder_layers: 2, decoder_layers: 2, dropout: 0.3}
  conv: {width: 256, encoder_layers: 10, decoder_layers: 10, dropout: 0.3}
training:
  epochs: 150
  batch_words: 512
  label_smoothing: 0.1
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 1000
  clip_norm: 1
distillation:
  weight: 0.9
  unlabeled_words: 300000
  beam: 10
