# Hybrid models: a small LSTMP against a far larger DNN. Sak, Senior and Beaufays (2014).
# First run the recipe with --config conf/phone.yaml, for the aligner and the language model.
base: ../conf/hybrid.yaml
seeds: [0, 1, 2]
epochs: [3, 10, 30]
tests: [eval_clean, eval_other]
variations:
  DNN:
    set: {model.encoder: {type: dnn, width: 512, window: 13, hidden: 3400, layers: 6}}
    paper: WER 11.3, with 85M
  LSTM:
    set: {model.encoder: {type: lstm, width: 896, layers: 2}}
  LSTMP:
    paper: better, with 13M
  LSTMP, 2048 cells:
    set: {model.encoder.cells: 2048}
    paper: overfits
  bidirectional LSTM with CTC:
    set:
      model.encoder: {type: lstm, width: 420, layers: 3, bidirectional: true}
      model.head: {type: ctc}
