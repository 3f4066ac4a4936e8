# For a few hours of speech: whisper-base's encoder, with its top layers fine-tuned, under a small
# Conformer-LSTM. Stage 5 downloads it once from the Hugging Face hub.
recipe:
  units: jamo
  copies: 2
  lm: true
features: whisper
model:
  pretrained: {source: openai/whisper-base, tuned_layers: 2, learning_rate_share: 0.1}
  encoder: {width: 192, layers: 2, macaron: false, expansion: 2, kernel: 9, lstm: {width: 128}}
training:
  epochs: 4
  batch_seconds: 40
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 150
  average: 3
augment:
  tempo: 0.1
  spec_augment: {frequency_masks: 2, frequency_width: 48, time_masks_per_second: 1, time_width: 12}
