# Hybrid LSTMs of about one size, from shallow to deep. Sak, Senior and Beaufays (2014).
# First run the recipe with --config conf/phone.yaml, for the aligner and the language model.
base: ../conf/hybrid.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
search: {lm_weight: 1, length_bonus: 0} # Chosen on dev, for LSTMP. Tuning takes longer than training.
variations:
  1 layer: {set: {model.encoder: {type: lstm, width: 196, layers: 1}}}
  2 layers: {set: {model.encoder: {type: lstm, width: 144, layers: 2}}}
  5 layers: {set: {model.encoder: {type: lstm, width: 94, layers: 5}}}
  7 layers: {set: {model.encoder: {type: lstm, width: 80, layers: 7}}}
