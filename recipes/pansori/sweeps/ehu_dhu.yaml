# Do parameters buy more in the LSTM (DHU) than in the encoder (EHU)? Wang, Woo and Kim (2023).
base: ../conf/study.yaml
seeds: [0, 1]
epochs: [1, 3, 5, 10]
variations:
  baseline: {paper: 26.28}
  EHU 144: {series: EHU, set: {model.encoder.width: 144}, paper: 18.86}
  EHU 200: {series: EHU, set: {model.encoder.width: 200}, paper: 18.12}
  DHU 320: {series: DHU, set: {model.encoder.lstm.width: 320}, paper: 17.61}
  DHU 640: {series: DHU, set: {model.encoder.lstm.width: 640}, paper: 17.23}
