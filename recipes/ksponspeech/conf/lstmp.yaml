# Two LSTMP layers with 13M parameters (Sak, Senior and Beaufays, 2014), under CTC. It streams.
recipe: {units: syllable, copies: 1}
model:
  # Without the paper's peepholes, cuDNN runs it. With them, a step launches some 30,000 kernels.
  encoder: {type: lstmp, width: 512, cells: 1248, layers: 2, peepholes: false}
training: {epochs: 30, batch_seconds: 600, learning_rate: 0.001, warmup_steps: 5000}
augment:
  silence: 0.2
  spec_augment: {frequency_masks: 2, frequency_width: 20, time_masks_per_second: 0.5, time_width: 30}
