# Training in white noise, and in rooms with white noise. Wang, Woo and Kim (2023).
# In each epoch, half of the utterances get the noise and, independently, half get a room.
# Give --test-noise DIR and --test-rir DIR, to score on noises and rooms that these never heard.
base: ../conf/baseline.yaml
seeds: [0, 1, 2]
epochs: [10, 30, 50, 100]
tests: [eval_clean, eval_other]
variations:
  clean: {}
  white 10 dB:
    set: {augment.audio: {white: true, snr: 10, probability: 0.5}}
    paper: 15.73
  white 20 dB:
    set: {augment.audio: {white: true, snr: 20, probability: 0.5}}
    paper: 16.89
  white 30 dB:
    set: {augment.audio: {white: true, snr: 30, probability: 0.5}}
    paper: 15.12
  RIR 10 dB:
    set: {augment.audio: {rir: simulated, white: true, snr: 10, probability: 0.5}}
    paper: 15.35
  RIR 20 dB:
    set: {augment.audio: {rir: simulated, white: true, snr: 20, probability: 0.5}}
    paper: 14.78
  RIR 30 dB:
    set: {augment.audio: {rir: simulated, white: true, snr: 30, probability: 0.5}}
    paper: 14.57
