# For hundreds of hours on a GPU: the model of Pansori's pretrained.yaml, which starts from
# whisper-base's encoder and streams. Stage 5 downloads it once from the Hugging Face hub.
# The training is a starting point that has not been run at this size. Beside Pansori's, it leans
# more on the transcripts than on Whisper, and has no consistency loss, which doubles a step's time.
recipe:
  units: jamo
  copies: 1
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
  epochs: 10
  batch_seconds: 600
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 2000
  average: 2
  prior_scale: 0.3
distillation:
  weight: 1
augment:
  silence: 0.2
  spec_augment: {frequency_masks: 2, frequency_width: 27, time_masks_per_second: 0.7, time_width: 40}
