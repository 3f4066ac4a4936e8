# Korean on two CPU cores, about twenty minutes for each training with --text. The rules give the sounds, and the
# models choose only what spelling leaves open. They have no decoder.
target: junctures
model: {type: conv, width: 128, encoder_layers: 3, dropout: 0.15} # the student
teachers:
  transformer: {width: 128, encoder_layers: 3, expansion: 2, dropout: 0.2}
  lstm: {width: 128, encoder_layers: 2, dropout: 0.2}
  conv: {width: 128, encoder_layers: 3, dropout: 0.25}
training:
  epochs: 16
  batch_words: 512
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 100
  clip_norm: 1
  average: 0 # Dev has no running text, and by chance would often prefer an epoch that has not learnt it.
