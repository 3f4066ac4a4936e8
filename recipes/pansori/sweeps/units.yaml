# The output units, at one width. The paper does not state its own.
base: ../conf/study.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
variations:
  jamo: {}
  syllable: {set: {recipe.units: syllable}}
  BPE: {set: {recipe.units: bpe, recipe.vocab_size: 1500}}
