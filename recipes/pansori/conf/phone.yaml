# default.yaml's model, on phones. It writes text through a decoding graph.
recipe:
  units: phone
  copies: 0 # Noisy, reverberant copies cost more time than they gain on these clean talks.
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
