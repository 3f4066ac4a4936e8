# A streaming Transducer on the encoder of edge.yaml.
recipe:
  units: syllable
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
  head:
    type: transducer
    predictor: {type: stateless, width: 320, context: 2}
    joint: add
    width: 320
    loss: exact # pruned, from k2, runs the joint network on far fewer nodes.
    ctc_weight: 0.2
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
  intermediate_ctc: 0.3 # On jamo, which leave CTC's plateau sooner than syllables do.
augment:
  silence: 0.2
  spec_augment: {frequency_masks: 2, frequency_width: 27, time_masks_per_second: 0.7, time_width: 40}
