# A streaming CTC model for tens of hours. An untuned starting point, for a GPU.
recipe: {units: jamo, copies: 1, lm: true}
model:
  encoder: {width: 144, layers: 12, causal: true, lstm: {width: 320}}
  streaming: {chunk_ms: [160, 320, 640]}
training: {epochs: 40, batch_seconds: 200, learning_rate: 0.0015, warmup_steps: 2000}
augment:
  silence: 0.2
  spec_augment: {frequency_masks: 2, frequency_width: 20, time_masks_per_second: 1, time_width: 20}
