#!/usr/bin/env bash
# G2P by token-level ensemble distillation (Sun et al., 2019), for English, Korean or any table.
# --corpus holds LANGUAGE_train.tsv and LANGUAGE_dev.tsv, and perhaps LANGUAGE_test.tsv and
# LANGUAGE_unlabeled.txt(.gz).
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)

# Options
stage=1          # the first stage to run
stop_stage=5     # the last stage to run
corpus=          # the folder of tables
language=en      # what their names begin with; ko is pronounced in Hangul
text=            # for ko, a file or a folder of sentences to learn running text from
work=$here/work  # the folder for all that the stages write
config=          # conf/ko.yaml for ko, and else conf/en.yaml; conf/paper.yaml is for a GPU
exp=             # the experiments' folder; <config> under --work by default
jobs=1           # trainings to run side by side, each on its share of the cores

glue=$here/local
[[ -f $glue/common.sh ]] || glue=$here/../../local
# shellcheck source=local/common.sh
source "$glue/common.sh"
read_command_line "$@"

own_config=conf/en.yaml
if [[ $language == ko ]]; then
  own_config=conf/ko.yaml
  overrides+=(--set target=junctures)
fi
config=${config:-$own_config}
find_config
name=$(basename "${config%.*}")
[[ $name == "$language" ]] || name=${language}_$name
exp=${exp:-$work/$name}

[[ -n $corpus ]] || die "name the folder of tables: --corpus DIR."
tables=$corpus/$language
for file in "$tables"_{train,dev}.tsv; do
  [[ -f $file ]] || die "$file is missing. Check --corpus and --language."
done
scored=${tables}_test.tsv
[[ -f $scored ]] || scored=${tables}_dev.tsv
unlabeled=${tables}_unlabeled.txt
[[ -f $unlabeled ]] || unlabeled=$unlabeled.gz

init=$(kasr info "$config" ${overrides[@]+"${overrides[@]}"} --get fine_tuning.teacher)

if [[ -d $text ]]; then
  for file in "$text"/*; do
    [[ ! -f $file ]] || overrides+=(--text "$file")
  done
elif [[ -n $text ]]; then
  overrides+=(--text "$text")
fi

teachers=(transformer lstm conv)
students=(token)
rivals=(plain sequence)
if [[ -f $unlabeled ]]; then
  students+=(token_unlabeled)
  rivals+=(sequence_unlabeled)
fi

needs_teachers() {
  local teacher
  for teacher in "${teachers[@]}"; do
    needs "$exp/$teacher/model" 1
  done
}

# Trains the model that $1 names.
learn() {
  local teacher command=(train)
  case $1 in
    plain) ;;
    token* | sequence*)
      command=(distill --labels "$exp/labels" --set "distillation.level=${1%_*}")
      if [[ $1 == *_unlabeled ]]; then
        command+=(--unlabeled "$unlabeled")
      elif [[ -f $unlabeled ]]; then # These show what unlabeled words are worth.
        command+=(--set distillation.spliced_words=0)
      fi
      for teacher in "${teachers[@]}"; do
        command+=(--teacher "$exp/$teacher/model")
      done
      ;;
    *) command+=(--as-teacher "$1") ;;
  esac
  [[ $init == null || " ${teachers[*]} " == *" $1 "* ]] || command+=(--init "$exp/$init/model")
  ((jobs == 1)) || command+=(--threads "$((($(getconf _NPROCESSORS_ONLN) + jobs - 1) / jobs))")
  echo "-- $1" >&2
  kasr g2p "${command[@]}" "$config" "$exp/$1" --train "${tables}_train.tsv" \
    --dev "${tables}_dev.tsv" ${overrides[@]+"${overrides[@]}"}
}

# Trains these, $jobs at a time. After a failure it starts no more.
learn_all() {
  local model job running=() failed=0
  pass_on_signals
  for model; do
    if ((${#running[@]} == jobs)); then
      wait "${running[0]}" || failed=1
      running=("${running[@]:1}")
    fi
    ((!failed)) || break
    learn "$model" &
    running+=($!)
  done
  for job in ${running[@]+"${running[@]}"}; do
    wait "$job" || failed=1
  done
  return $failed
}

# A row of the table, named $1, for the models in the other arguments as one ensemble.
score_row() {
  local folder rates parameters=0 models=()
  for folder in "${@:2}"; do
    parameters=$((parameters + $(kasr info "$folder" --get parameters)))
    models+=(--model "$folder")
  done
  kasr g2p score "$scored" "${models[@]}" >"$exp/.rates"
  rates=$(<"$exp/.rates")
  rm "$exp/.rates"
  echo "| $1 | $parameters | $(awk '{ printf "%.2f | ", $2 }' <<<"$rates")" | sed 's/ $//'
}

if run_stage 1 "teachers"; then
  learn_all "${teachers[@]}"
fi

if run_stage 2 "students"; then
  needs_teachers
  learn_all "${students[@]}"
fi

if run_stage 3 "export the student that does best on dev"; then
  for model in "${students[@]}"; do
    needs "$exp/$model/model" 2
  done
  best=$(for model in "${students[@]}"; do
    echo "$(kasr info "$exp/$model/model" --get trained.dev_wer) $model"
  done | LC_ALL=C sort -n | head -n 1)
  kasr g2p export "$exp/${best#* }/model" "$exp/export"
fi

if run_stage 4 "the same student, trained in other ways"; then
  needs_teachers
  learn_all "${rivals[@]}"
fi

if run_stage 5 "score"; then
  needs_teachers
  members=()
  for model in "${teachers[@]}"; do
    members+=("$exp/$model/model")
  done
  {
    printf '%s\n\n| Model | Parameters | WER | PER |\n|---|---|---|---|\n' "$(basename "$scored")"
    for model in "${teachers[@]}"; do
      score_row "$model" "$exp/$model/model"
    done
    score_row ensemble "${members[@]}"
    for model in "${rivals[@]}" "${students[@]}"; do
      [[ ! -d $exp/$model/model ]] || score_row "$model" "$exp/$model/model"
    done
    [[ ! -d $exp/export ]] || score_row export "$exp/export"
  } >"$exp/.scores.draft"
  mv "$exp/.scores.draft" "$exp/scores.md"
  cat "$exp/scores.md"
fi
