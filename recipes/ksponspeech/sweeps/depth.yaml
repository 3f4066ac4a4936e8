# Hybrid LSTMs of about one size, from shallow to deep. Sak, Senior and Beaufays (2014).
# First run the recipe with --config conf/phone.yaml, for the aligner and the language model.
base: ../conf/hybrid.yaml
seeds: [0, 1, 2]
epochs: [3, 10, 30]
tests: [eval_clean, eval_other]
variations:
  1 layer: {set: {model.encoder: {type: lstm, width: 1264, layers: 1}}}
  2 layers: {set: {model.encoder: {type: lstm, width: 896, layers: 2}}}
  3 layers: {set: {model.encoder: {type: lstm, width: 732, layers: 3}}}
  5 layers: {set: {model.encoder: {type: lstm, width: 568, layers: 5}}}
  7 layers: {set: {model.encoder: {type: lstm, width: 480, layers: 7}}}
