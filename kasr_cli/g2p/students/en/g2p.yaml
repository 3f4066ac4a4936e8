format: 1
model: {width: 144, encoder_layers: 4, decoder_layers: 2, heads: 4, expansion: 4,
  dropout: 0.15, type: transformer}
trained: {parameters: 1683400, epochs: 50, steps: 11200, minutes: 125.44, dev_wer: 24.12}
symbols:
  target: phones
  letters: ['''', a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v,
    w, x, y, z]
  phones: [AA, AE, AH, AO, AW, AY, B, CH, D, DH, EH, ER, EY, F, G, HH, IH, IY, JH,
    K, L, M, N, NG, OW, OY, P, R, S, SH, T, TH, UH, UW, V, W, Y, Z, ZH]
