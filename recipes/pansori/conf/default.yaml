recipe:
  units: jamo
  copies: 4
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
training:
  epochs: 14
  max_minutes: 44
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 200
augment:
  tempo: 0.15
  frequency_warp: 0.12
  spec_augment: {frequency_masks: 2, frequency_width: 15, time_masks_per_second: 1, time_width: 15}
