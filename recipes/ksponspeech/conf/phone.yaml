# A CTC model of phones. It sees ahead, so its alignments do not lag, and hybrid.yaml learns from them.
recipe: {units: phone, copies: 1}
model:
  encoder: {width: 144, layers: 12, lstm: {layers: 0}}
training: {epochs: 10, batch_seconds: 600, learning_rate: 0.0015, warmup_steps: 5000}
augment:
  spec_augment: {frequency_masks: 2, frequency_width: 20, time_masks_per_second: 0.5, time_width: 30}
