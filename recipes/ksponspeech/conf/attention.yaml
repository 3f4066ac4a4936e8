# An attention decoder on an encoder of edge.yaml's size, for whole utterances.
recipe:
  units: syllable
  copies: 1
features: fbank
model:
  frontend: {normalization: global, subsampling: 4, channels: [16, 32]}
  encoder:
    width: 192 # EHU
    layers: 14
    heads: 4
    positions: relative
    kernel: 15
    lstm: {width: 512, residual: true} # DHU
  head: {type: attention, width: 256, layers: 4, heads: 4, ctc_weight: 0.3}
training:
  epochs: 30
  batch_seconds: 600
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 5000
  average: 5
  intermediate_ctc: 0.3 # On jamo, which leave CTC's plateau sooner than syllables do.
augment:
  spec_augment: {frequency_masks: 2, frequency_width: 27, time_masks_per_second: 0.7, time_width: 40}
