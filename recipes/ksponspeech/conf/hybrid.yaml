# The hybrid model of Sak, Senior and Beaufays (2014): two LSTMP layers with 13M parameters name a
# phone for each frame. They learn from the alignments of phone.yaml's model.
recipe: {units: phone, copies: 1}
model:
  frontend: {subsampling: 2, channels: []}
  # Without the paper's peepholes, cuDNN runs it. With them, a step launches some 30,000 kernels.
  encoder: {type: lstmp, width: 512, cells: 1400, layers: 2, peepholes: false}
  head: {type: hybrid, delay_ms: 60}
training: {epochs: 30, batch_seconds: 600, learning_rate: 0.001, warmup_steps: 5000}
augment:
  silence: 0.2
