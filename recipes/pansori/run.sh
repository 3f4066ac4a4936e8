#!/usr/bin/env bash
# Pansori TEDxKR (OpenSLR 58): 2.7 hours of talks. CC BY-NC-ND 4.0, so for measuring only.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"

# Options, besides those in stages.sh
corpus=                   # the unpacked corpus; without it, stage 0 downloads it
url=                      # a mirror of the archive, for stage 0
config=conf/pretrained.yaml  # the training config; conf/default.yaml starts from scratch

start_recipe "$@"

if run_stage 0 "download"; then
  download_corpus pansori
fi

if run_stage 1 "prepare"; then
  [[ -n $corpus ]] || needs "$work/download/pansori" 0
  prepare_corpus pansori "${corpus:-$work/download/pansori}"
fi

run_later_stages --white --snr 15,20,30 --speed 0.9,0.95,1.05,1.1 --probability 0.5
