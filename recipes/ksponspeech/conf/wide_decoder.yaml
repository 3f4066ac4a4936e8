# The wide-decoder model of Wang, Woo and Kim (2023): MFCC, EHU 144, DHU 640.
# The paper states neither layer counts nor units, so its parameter counts are not matched.
recipe:
  units: syllable
  copies: 0
features: mfcc
model:
  frontend: {normalization: instance, subsampling: 4, channels: [32, 64]}
  encoder:
    width: 144 # EHU
    layers: 16
    attention: true
    heads: 4
    positions: absolute
    macaron: true
    activation: swish
    kernel: 31
    lstm: {width: 640, residual: false} # DHU
training:
  epochs: 100
  batch_seconds: 280 # about the paper's 50 utterances
  optimizer: adam
  learning_rate: 0.001
  weight_decay: 0
  schedule: transformer
  warmup_steps: 10000
