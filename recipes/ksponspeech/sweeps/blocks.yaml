# A block's parts, added in turn. Wang, Woo and Kim (2023), at epoch 50.
base: ../conf/baseline.yaml
seeds: [0, 1, 2]
epochs: [10, 30, 50, 100]
tests: [eval_clean, eval_other]
variations:
  convolution alone:
    set:
      model.encoder.positions: none
      model.encoder.attention: false
      model.encoder.macaron: false
      model.encoder.activation: relu
  with positions:
    set:
      model.encoder.positions: absolute
      model.encoder.attention: false
      model.encoder.macaron: false
      model.encoder.activation: relu
    paper: 23.20 at epoch 50
  and self-attention:
    set:
      model.encoder.positions: absolute
      model.encoder.macaron: false
      model.encoder.activation: relu
    paper: 22.01 at epoch 50
  and macaron:
    set: {model.encoder.positions: absolute, model.encoder.activation: relu}
    paper: 21.28 at epoch 50
  and Swish:
    set: {model.encoder.positions: absolute}
    paper: 18.95 at epoch 50
  and relative positions:
    set: {model.encoder.positions: relative}
