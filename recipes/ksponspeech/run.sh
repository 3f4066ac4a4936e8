#!/usr/bin/env bash
# KsponSpeech (AI-Hub): 965 hours of conversation. It needs an account, so there is no stage 0.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)

# Options
stage=0                   # the first stage to run
stop_stage=8              # the last stage to run
corpus=                   # the folder with KsponSpeech_01 and the .trn files
work=$here/work           # the folder for all that the stages write
config=conf/edge.yaml     # the training config
exp=                      # the experiment's folder; exp/<config> under --work by default
jobs=                     # processes for stages 1 to 3; one a core by default
text=                     # more sentences for a language model: a file, or a folder of files
lm=                       # your own ARPA language model, or "none"
hotwords=                 # names and terms for stage 6 to favour, one a line
init=                     # a model for stage 5 to start from
method=                   # the search of stage 6, such as beam; the model's own by default
chunk_ms=                 # stage 6 streams each utterance in such chunks, such as 320
weights=int8              # stage 8's export: int8 or float
side=spelling             # the transcripts' side: spelling or pronunciation
noise=                    # a folder of noise recordings, to add besides white noise
rir=simulated             # a folder of room impulse responses, or "simulated"
lexicon=                  # your own pronunciations, for stage 4

glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"
start_recipe "$@"

if run_stage 1 "prepare"; then
  [[ -n $corpus ]] || die "give --corpus DIR: the folder where KsponSpeech, from AI-Hub, is unpacked."
  prepare_corpus ksponspeech "$corpus" --side "$side"
fi

held_out=(dev)
for split in eval_clean eval_other; do
  # The eval sets are a download of their own.
  [[ ! -f $data/cuts_$split.jsonl.gz ]] || held_out+=("$split")
done

if run_stage 2 "features"; then
  extract_features train "${held_out[@]}"
fi

if run_stage 3 "augment"; then
  augment_training_set --white ${noise:+--noise "$noise"} --snr 10,20,30 --rir "$rir" \
    --speed 0.9,1.1 --probability 0.7
fi

if run_stage 4 "lexicon"; then
  make_units
fi

if run_stage 5 "train"; then
  train_model
fi

if run_stage 6 "decode"; then
  decode_splits "${held_out[@]}"
fi

if run_stage 7 "score"; then
  score_splits "${held_out[@]}"
fi

if run_stage 8 "export"; then
  export_model
fi
