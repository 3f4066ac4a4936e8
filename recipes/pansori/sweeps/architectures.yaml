# Hybrid models: a small LSTMP against a far larger DNN. Sak, Senior and Beaufays (2014).
# First run the recipe with --config conf/phone.yaml, for the aligner and the language model.
base: ../conf/hybrid.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
search: {lm_weight: 1, length_bonus: 0} # Chosen on dev, for LSTMP. Tuning takes longer than training.
variations:
  DNN:
    set: {model.encoder: {type: dnn, width: 96, window: 7, hidden: 640, layers: 4}}
    paper: WER 11.3, with 85M
  LSTM:
    set: {model.encoder: {type: lstm, width: 144, layers: 2}}
  LSTMP:
    paper: better, with 13M
