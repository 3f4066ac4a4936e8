# LSTMP as a hybrid model: a phone for each frame, learnt from the alignments of phone.yaml's model.
recipe:
  units: phone
  copies: 1
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder: {type: lstmp, width: 96, cells: 192, layers: 2}
  head: {type: hybrid, delay_ms: 120}
training:
  epochs: 10
  batch_seconds: 60
  optimizer: muon
  learning_rate: 0.008
  schedule: linear
  warmup_steps: 40
  average: 3
augment:
  clean_epochs: 1
  tempo: 0.1
  silence: 0.2
  frequency_warp: 0.1
