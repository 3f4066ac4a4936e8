# The output units, at one width. The paper does not state its own.
base: ../conf/baseline.yaml
seeds: [0, 1, 2]
epochs: [10, 30, 50, 100]
tests: [eval_clean, eval_other]
variations:
  syllable: {}
  jamo: {set: {recipe.units: jamo}}
  BPE: {set: {recipe.units: bpe, recipe.vocab_size: 5000}}
