# For a few hours of speech: whisper-base's encoder, taught to stream, under three convolution blocks
# and an LSTM. Stage 5 downloads it once from the Hugging Face hub. On two CPU cores, training takes
# about an hour for each hour of speech. With tens of hours, use a GPU or fewer epochs.
recipe:
  units: jamo
  copies: 3
  lm: true
  beam: 20
features: fbank
model:
  pretrained:
    source: openai/whisper-base
    causal: true
    delay_ms: 240
    tuned_layers: 6
    learning_rate_share: 0.07
    layer_decay: 0.75
    dropout: 0
  encoder:
    width: 256
    layers: 3
    attention: false
    macaron: false
    expansion: 2
    kernel: 9
    causal: true
    lstm: {width: 128}
  streaming: {chunk_ms: [160, 320, 320, 640], left_ms: 2560}
training:
  epochs: 6
  batch_seconds: 100
  optimizer: muon
  learning_rate: 0.004
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 100
  average: 2
  prior_scale: 0.3
distillation:
  weight: 8
augment:
  tempo: 0.1
  silence: 0.2
  frequency_warp: 0.05
  spec_augment: {frequency_masks: 2, frequency_width: 15, time_masks_per_second: 1.5, time_width: 12}
  consistency: 0.2
