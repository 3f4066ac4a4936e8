# The input type. Wang, Woo and Kim (2023), at epoch 50.
base: ../conf/study.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
variations:
  MFCC: {paper: 23.45}
  spectrogram: {set: {features: spectrogram}, paper: 32.25}
  MFCC with SpecAugment:
    set:
      augment.spec_augment: {frequency_masks: 2, frequency_width: 7, time_masks_per_second: 1}
    paper: 33.86
  fbank: {set: {features: fbank}}
