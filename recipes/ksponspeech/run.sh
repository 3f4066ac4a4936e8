#!/usr/bin/env bash
# KsponSpeech (AI-Hub): 965 hours of conversation. It needs an account, so there is no stage 0.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"

# Options, besides those in stages.sh
corpus=                   # the folder with KsponSpeech_01 and the .trn files
config=conf/edge.yaml     # the training config
side=spelling             # the transcripts' side: spelling or pronunciation

start_recipe "$@"

if run_stage 1 "prepare"; then
  [[ -n $corpus ]] || die "give --corpus DIR: the folder where KsponSpeech, from AI-Hub, is unpacked."
  prepare_corpus ksponspeech "$corpus" --side "$side"
fi

run_later_stages --white --snr 10,20,30 --speed 0.9,1.1 --probability 0.7
