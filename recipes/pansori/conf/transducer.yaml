# A streaming Transducer on the encoder of default.yaml, which says why that is so small.
recipe:
  units: jamo
  copies: 0
  lm: true
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [32, 32, 32]}
  encoder:
    width: 128
    layers: 6
    macaron: false
    expansion: 2
    kernel: 9
    causal: true
    lstm: {width: 128}
  head:
    type: transducer
    predictor: {type: stateless, width: 96, context: 4} # Four jamo are under two syllables.
    width: 128
    ctc_weight: 0.5
  streaming: {chunk_ms: [160, 320, 640], left_ms: 2560}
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
  silence: 0.3
  frequency_warp: 0.12
  spec_augment: {frequency_masks: 2, frequency_width: 15, time_masks_per_second: 1.2, time_width: 15}
  consistency: 0.5
