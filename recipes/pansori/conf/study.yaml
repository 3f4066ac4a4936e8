# The base of the sweeps: the paper's baseline (MFCC, EHU 64, DHU 160), cut down to minutes on one core.
recipe:
  units: jamo
  copies: 0
features: mfcc
model:
  frontend: {normalization: instance, subsampling: 4, channels: [16, 32]}
  encoder:
    width: 64 # EHU
    layers: 3
    expansion: 2
    kernel: 9
    lstm: {width: 160} # DHU
training:
  epochs: 10
  batch_seconds: 40
  optimizer: muon
  learning_rate: 0.008
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 100
  average: 3
augment:
  clean_epochs: 1
  tempo: 0.15
