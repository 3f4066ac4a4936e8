#!/usr/bin/env bash
# Your own audio: utterances with their texts, whole recordings with or without any, or both.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
glue=$here/local
[[ -f $glue/stages.sh ]] || glue=$here/../../local
# shellcheck source=local/stages.sh
source "$glue/stages.sh"

# Options, besides those in stages.sh
corpus=                   # a CSV, TSV or JSON Lines file, or a folder of audio and texts or subtitles
audio_column=             # the list's column of audio paths, if its name is unusual
text_column=              # the same for the texts
speaker_column=           # the same for the speakers
side=spelling             # of (spelling)/(pronunciation), if the texts have such pairs
config=conf/pretrained.yaml  # the training config; conf/default.yaml starts from scratch

start_recipe "$@"

if run_stage 1 "prepare"; then
  if [[ -n $corpus ]]; then
    prepare_corpus custom "$corpus" --side "$side" ${audio_column:+--audio-column "$audio_column"} \
      ${text_column:+--text-column "$text_column"} ${speaker_column:+--speaker-column "$speaker_column"}
  else
    [[ -n $untranscribed ]] || die "give --corpus FILE, --corpus DIR or --untranscribed DIR."
    label_recordings
    kasr prepare custom "$labelled" "$data" --side "$side" ${sharing[@]+"${sharing[@]}"}
  fi
fi

run_later_stages --white --snr 10,20,30 --speed 0.9,1.1 --probability 0.7
