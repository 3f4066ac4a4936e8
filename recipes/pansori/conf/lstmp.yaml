# Two LSTMP layers under CTC, for minutes on one core. It streams.
recipe:
  units: jamo
  copies: 0
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder: {type: lstmp, width: 96, cells: 192, layers: 2, residual: true}
training:
  epochs: 20
  batch_seconds: 60
  optimizer: muon
  learning_rate: 0.008
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 100
  average: 3
augment:
  clean_epochs: 1
  tempo: 0.15
  silence: 0.2
  frequency_warp: 0.12
