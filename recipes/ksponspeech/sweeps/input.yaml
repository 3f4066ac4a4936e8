# The input type. Wang, Woo and Kim (2023), at epoch 50.
base: ../conf/baseline.yaml
seeds: [0, 1, 2]
epochs: [10, 30, 50, 100]
tests: [eval_clean, eval_other]
variations:
  MFCC: {paper: 23.45 at epoch 50}
  spectrogram: {set: {features: spectrogram}, paper: 32.25 at epoch 50}
  MFCC with SpecAugment:
    set:
      augment.spec_augment: {frequency_masks: 2, frequency_width: 7, time_masks_per_second: 1}
    paper: 33.86 at epoch 50
  fbank: {set: {features: fbank}}
