#!/usr/bin/env bash
# Smoke test: a tiny model on the synthetic corpus beside this file. It proves only the plumbing.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"

# Options, besides those in stages.sh
corpus=$here/corpus       # a folder of the Kaldi data folders train, dev and test
rir=                      # a folder of room responses, "simulated", or "rirs_noises" to download

start_recipe "$@"

if run_stage 1 "prepare"; then
  prepare_corpus kaldi "$corpus"
fi

run_later_stages --white --snr 15,25,35 --speed 0.9,1.1 --gain=-12,-6,0

if ((stop_stage == 8)); then
  read -r id said <"$here/corpus/test/text"
  audio=$here/corpus/test/audio/$id.opus
  model=$exp/export
  [[ -d $model ]] || model=$exp/model
  printf '\n$ kasr transcribe %q %q%s\n' "$model" "$audio" "${lm_option:+ $lm_option}"
  heard=$(kasr transcribe "$model" "$audio" ${lm_option:+"$lm_option"})
  printf 'said:  %s\nheard: %s\n' "$said" "$heard"
fi
