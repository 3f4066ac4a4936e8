# A streaming CTC model of about 14M parameters.
# The units, the optimiser and the schedule are those that learn on Pansori and the smoke corpus.
# Hours of speech cannot choose the epochs or the masks. They are near the KsponSpeech recipes of
# icefall (two bands of up to 27 bins, 15% of the time) and ESPnet (35 epochs).
recipe:
  units: jamo
  copies: 1
  lm: true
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
  streaming: {chunk_ms: [160, 320, 640], left_ms: 2560}
training:
  epochs: 30
  batch_seconds: 600
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 5000
  average: 5
augment:
  silence: 0.2
  spec_augment: {frequency_masks: 2, frequency_width: 27, time_masks_per_second: 0.7, time_width: 40}
