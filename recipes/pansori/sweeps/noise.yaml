# Training in white noise, and in rooms with white noise. Wang, Woo and Kim (2023).
# In each epoch, half of the utterances get the noise and, independently, half get a room.
# Give --test-noise DIR and --test-rir DIR, to score on noises and rooms that these never heard.
base: ../conf/study.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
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
