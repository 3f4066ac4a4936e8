# The tiny model, on phones. It writes text through a decoding graph.
recipe:
  units: phone
  copies: 1
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder:
    width: 96
    layers: 3
    expansion: 2
    attention: false # With a wide view of such easy speech, CTC's marks drift off their sounds.
    kernel: 3
    lstm: {width: 96}
training:
  epochs: 14
  batch_seconds: 30
  optimizer: muon
  learning_rate: 0.005
  schedule: linear
  warmup_steps: 100
  average: 3
augment:
  clean_epochs: 1
  tempo: 0.1
  frequency_warp: 0.1
  spec_augment: {frequency_masks: 1, frequency_width: 12, time_masks_per_second: 0.5, time_width: 10}
