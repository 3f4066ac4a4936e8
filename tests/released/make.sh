#!/usr/bin/env bash
# Writes 0.1.0.tar.xz: one tiny example of every stored format, and the text that each gives.
# Run it with that release's kasr on PATH, and a python that has transformers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
smoke=$here/../../recipes/smoke/corpus/dev
export OMP_NUM_THREADS=1
# Manifests and stamps hold absolute paths and times, so the test unpacks it here, with these.
mkdir /tmp/kasr-0.1.0 && cd /tmp/kasr-0.1.0
settle() { find . -type f -exec touch -d @1000000000 {} +; }
# Each of these commands is run again by the test, which expects it to do nothing.
stage() { kasr "$@" >/dev/null && settle && echo "$*" >>stages.txt; }
says() { echo "$* => $(kasr "$@" <words.txt | tr '\n' '|')" >>texts.txt; }

mkdir -p train/audio
head -n 4 "$smoke/text" >train/text
while read -r id _; do
  cp "$smoke/audio/$id.opus" train/audio
  echo "$id audio/$id.opus"
done <train/text >train/wav.scp
audio=(train/audio/*)
python - "${audio[0]}" <<'PYTHON'
import sys, soundfile, soxr, torch, transformers
samples = soxr.resample(soundfile.read(sys.argv[1])[0], 16000, 22050)
soundfile.write("train/audio/other.mp3", samples, 22050)
torch.manual_seed(0)
sizes = {f"{side}_{name}": size for side in ("encoder", "decoder")
         for name, size in [("layers", 1), ("attention_heads", 1), ("ffn_dim", 256)]}
transformers.WhisperModel(transformers.WhisperConfig(d_model=64, **sizes)).save_pretrained("whisper")
PYTHON
echo "other audio/other.mp3" >>train/wav.scp
sed -n '1s/^[^ ]*/other/p' "$smoke/text" >>train/text
printf 'cab\tK AE B\nbad\tB AE D\ndab\tD AE B\nbed\tB EH D\ndeck\tD EH K\n' >g2p_train.tsv
printf 'cad\tK AE D\n' >g2p_dev.tsv
cut -f 1 g2p_train.tsv >words.txt
cat >config.yaml <<'YAML'
model:
  frontend: {channels: [4, 4]}
  encoder: {width: 24, layers: 1, heads: 2, expansion: 1, kernel: 5, dropout: 0, lstm: {width: 12}}
training: {epochs: 80, batch_seconds: 6, warmup_steps: 10, optimizer: muon, learning_rate: 0.02,
           schedule: linear, average: 1, device: cpu, precision: float32}
YAML
cat >g2p.yaml <<'YAML'
model: {width: 16, encoder_layers: 1, decoder_layers: 1, heads: 2, expansion: 1, dropout: 0}
training: {epochs: 40, warmup_steps: 5, learning_rate: 0.02, average: 1, precision: float32}
YAML
settle

cuts=data/cuts_train.jsonl.gz fbank=features/fbank/cuts_train.jsonl.gz
stage prepare kaldi train data
stage features $cuts $fbank
stage augment $fbank augmented/fbank_x1/cuts_train.jsonl.gz --speed=1.1
for units in jamo bpe phone; do
  stage lexicon $cuts lang/$units --units=$units --vocab-size=60
  stage lm $cuts --lang=lang/$units --out=lang/$units/lm.arpa
done
stage graph lang/phone lang/phone/lm.arpa lang/phone/graph
stage graph lang/phone lang/phone/lm.arpa lang/phone/hybrid_graph --topology=hybrid

train() { stage train config.yaml "exp/$1" "--train=$2" "--dev=$2" "--lang=lang/$3" "${@:4}"; }
train ctc $fbank jamo
train attention $fbank bpe --set=model.head.{type=attention,width=16,layers=1,expansion=1}
train transducer $fbank jamo --set=model.{encoder.causal=true,streaming.chunk_ms=320} \
  --set=model.head.{type=transducer,width=16,predictor.width=16}
train phone $fbank phone
stage align exp/phone/model $fbank aligned.jsonl.gz --ctm=aligned.ctm
train hybrid aligned.jsonl.gz phone --set=model.head.type=hybrid \
  '--set=model.encoder={"type":"lstmp","width":16,"cells":24,"layers":1}'
kasr features $cuts whisper.jsonl.gz --type=whisper
train pretrained whisper.jsonl.gz jamo --set=features=whisper \
  --set=model.pretrained.{source=whisper,width=64,layers=1}
rm -r whisper exp/*/checkpoints
stage export exp/ctc/model export/offline_ctc --int8
stage export exp/transducer/model export/streaming_ctc --ctc
stage export exp/transducer/model export/streaming_transducer
stage tune exp/ctc/model $fbank weights.txt --lm=lang/jamo/lm.arpa
stage decode exp/ctc/model $fbank hyp.txt --lm=lang/jamo/lm.arpa --nbest=2
stage score $cuts hyp.txt --out=score.json --html=score.html --csv=score.csv

for model in exp/{ctc,attention,transducer,pretrained}/model export/*; do
  says transcribe "$model" "${audio[@]}"
done
says transcribe exp/phone/model "${audio[@]}" --graph=lang/phone/graph
says transcribe exp/hybrid/model "${audio[@]}" --graph=lang/phone/hybrid_graph
says stream export/streaming_transducer "${audio[0]}"
for network in transformer lstm conv; do
  stage g2p train g2p.yaml g2p/$network --train=g2p_train.tsv --dev=g2p_dev.tsv --set=model.type=$network
  says g2p convert --model=g2p/$network/model
done
rm -r g2p/*/checkpoints
kasr g2p export g2p/transformer/model g2p/export
says g2p convert --model=g2p/export

# Stopped after its first step, and a copy that the release itself took to the end.
short=("--train=$fbank" "--dev=$fbank" --lang=lang/jamo --set=training.{epochs=2,learning_rate=0.003})
kasr train config.yaml exp/stopped "${short[@]}" --set=training.max_minutes=1e-9
rm -r exp/stopped/model
cp -r exp/stopped exp/resumed
kasr train config.yaml exp/resumed "${short[@]}"
echo "train config.yaml exp/stopped ${short[*]}" >resume.txt

rm -r {exp,g2p}/*/tensorboard exp/resumed/checkpoints
settle
tar --owner=0 --group=0 --sort=name -cJf "$here/0.1.0.tar.xz" .
rm -r "$PWD"
