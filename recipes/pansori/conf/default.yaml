# From scratch on a few hours, with two CPU cores. So little speech is soon learnt by heart: the
# model is small, and most of the time goes into augmentation and the consistency loss.
recipe:
  units: jamo
  copies: 0 # Noisy, reverberant copies cost more time than they gain on clean speech.
  lm: true
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [32, 32, 32]}
  encoder:
    width: 128 # EHU
    layers: 6
    macaron: false
    expansion: 2
    kernel: 9
    lstm: {width: 128} # DHU
training:
  epochs: 48
  batch_seconds: 40
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 200
augment:
  clean_epochs: 2 # Augmentation from the first step holds CTC on its plateau for longer.
  tempo: 0.15
  frequency_warp: 0.12
  spec_augment: {frequency_masks: 2, frequency_width: 15, time_masks_per_second: 1.2, time_width: 15}
  consistency: 0.3
