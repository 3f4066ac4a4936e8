# The hybrid model of Sak, Senior and Beaufays (2014), cut down to minutes on one core: two LSTMP
# layers name a phone for each frame. They learn from the alignments of phone.yaml's model.
recipe:
  units: phone
  copies: 0
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: []}
  encoder: {type: lstmp, width: 96, cells: 192, layers: 2}
  head: {type: hybrid, delay_ms: 120}
training:
  epochs: 10
  batch_seconds: 80
  optimizer: muon
  learning_rate: 0.008
  weight_decay: 0.08
  schedule: linear
  warmup_steps: 50
  average: 3
augment:
  tempo: 0.15
  frequency_warp: 0.12
