#!/usr/bin/env bash
# Zeroth (OpenSLR 40): read speech, a download of 10 GB. CC BY 4.0.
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
  download_corpus zeroth
fi

if run_stage 1 "prepare"; then
  [[ -n $corpus ]] || needs "$work/download/zeroth" 0
  prepare_corpus zeroth "${corpus:-$work/download/zeroth}"
fi

run_later_stages --white --snr 10,20,30 --speed 0.9,1.1 --probability 0.7
