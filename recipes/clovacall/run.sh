#!/usr/bin/env bash
# ClovaCall: telephone bookings. It is had from its makers, so there is no stage 0.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"

# Options, besides those in stages.sh
corpus=                   # the folder with train_ClovaCall.json and the audio
config=conf/pretrained.yaml  # the training config; conf/default.yaml starts from scratch

start_recipe "$@"

if run_stage 1 "prepare"; then
  [[ -n $corpus ]] || die "give --corpus DIR: the folder where ClovaCall is unpacked."
  prepare_corpus clovacall "$corpus"
fi

run_later_stages --white --snr 10,20,30 --speed 0.9,1.1 --probability 0.7
