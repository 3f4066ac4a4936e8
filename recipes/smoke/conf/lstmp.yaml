# Two LSTMP layers under CTC. It streams.
recipe:
  units: jamo
  copies: 1
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder: {type: lstmp, width: 96, cells: 192, layers: 2, residual: true}
training:
  epochs: 14
  batch_seconds: 40
  optimizer: muon
  learning_rate: 0.008
  schedule: linear
  warmup_steps: 60
  average: 3
augment:
  clean_epochs: 1
  tempo: 0.1
  silence: 0.2
  frequency_warp: 0.1
