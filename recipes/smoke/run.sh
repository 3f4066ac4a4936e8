#!/usr/bin/env bash
# Smoke test: a tiny model on the synthetic corpus beside this file. It proves only the plumbing.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)

# Options
stage=0                   # the first stage to run
stop_stage=8              # the last stage to run
corpus=$here/corpus       # a folder of the Kaldi data folders train, dev and test
work=$here/work           # the folder for all that the stages write
config=conf/default.yaml  # the training config
exp=                      # the experiment's folder; exp/<config> under --work by default
jobs=                     # processes for stages 1 to 3; one a core by default
text=                     # more sentences for a language model: a file, or a folder of files
lm=                       # your own ARPA language model, or "none"
hotwords=                 # names and terms for stage 6 to favour, one a line
init=                     # a model for stage 5 to start from
method=                   # the search of stage 6, such as beam; the model's own by default
chunk_ms=                 # stage 6 streams each utterance in such chunks, such as 320
weights=int8              # stage 8's export: int8 or float

glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"
start_recipe "$@"

if run_stage 1 "prepare"; then
  prepare_corpus kaldi "$corpus"
fi

if run_stage 2 "features"; then
  extract_features train dev test
fi

if run_stage 3 "augment"; then
  augment_training_set --white --snr 15,25,35 --speed 0.9,1.1 --gain=-12,-6,0
fi

if run_stage 4 "lexicon"; then
  make_units
fi

if run_stage 5 "train"; then
  train_model
fi

if run_stage 6 "decode"; then
  decode_splits dev test
fi

if run_stage 7 "score"; then
  score_splits dev test
fi

if run_stage 8 "export"; then
  export_model
  read -r id said <"$here/corpus/test/text"
  audio=$here/corpus/test/audio/$id.opus
  model=$exp/export
  [[ -d $model ]] || model=$exp/model
  printf '\n$ kasr transcribe %q %q%s\n' "$model" "$audio" "${weighed:+ $weighed}"
  heard=$(kasr transcribe "$model" "$audio" ${weighed:+"$weighed"})
  printf 'said:  %s\nheard: %s\n' "$said" "$heard"
fi
