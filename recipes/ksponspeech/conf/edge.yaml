# About 15M parameters, and no part that needs the future but attention, which takes a chunk mask.
recipe:
  units: syllable
  copies: 1
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder:
    width: 192 # EHU
    layers: 14
    heads: 4
    positions: relative
    kernel: 15
    causal: true
    lstm: {width: 512, residual: true} # DHU
training:
  epochs: 30
  batch_seconds: 600
  optimizer: adamw
  learning_rate: 0.0015
  schedule: transformer
  warmup_steps: 5000
  average: 5
augment:
  spec_augment: {frequency_masks: 2, frequency_width: 20, time_masks_per_second: 0.5, time_width: 30}
