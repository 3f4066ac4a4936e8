# An attention decoder on the encoder of default.yaml, which says why that is so small.
recipe:
  units: jamo
  copies: 0
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [32, 32, 32]}
  encoder:
    width: 128
    layers: 6
    macaron: false
    expansion: 2
    kernel: 9
    lstm: {width: 128}
  head:
    type: attention
    width: 128
    layers: 2
    expansion: 2
    ctc_weight: 0.5
training:
  epochs: 16
  batch_seconds: 40
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 200
augment:
  clean_epochs: 2
  tempo: 0.15
  frequency_warp: 0.12
  spec_augment: {frequency_masks: 2, frequency_width: 15, time_masks_per_second: 1.2, time_width: 15}
  consistency: 0.5
