# shellcheck shell=bash
# What the speech recipes share: most options, and stages 2 to 8.
# shellcheck disable=SC2154

glue=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=local/common.sh
source "$glue/common.sh"
# shellcheck source=local/lm.sh
source "$glue/lm.sh"
# shellcheck source=local/results.sh
source "$glue/results.sh"
recipe_files+=("$glue/stages.sh")

# Options
stage=0                   # the first stage to run
stop_stage=8              # the last stage to run
work=$here/work           # the folder for all that the stages write
config=conf/default.yaml  # the training config
exp=                      # the experiment's folder; exp/<config> under --work by default
untranscribed=            # a folder of recordings to train on too, with or without transcripts
teacher=openai/whisper-large-v3-turbo  # the model that labels those
jobs=                     # processes for stages 1 to 3; one a core by default
max_skipped=              # the percentage of unusable utterances that fails a stage; 10 by default
noise=                    # a folder of noises for stage 3, or "musan" to download those
rir=simulated             # a folder of room responses, "simulated", or "rirs_noises" to download
lexicon=                  # your own pronunciations, for stage 4
text=                     # more sentences for a language model: a file, or a folder of files
lm=                       # your own language model, or "none"
gpus=                     # the GPUs of this machine that share stage 5; one by default
check=false               # stage 5 only tries the training, and prints its memory, disk and time
init=                     # a model for stage 5 to start from
aligner=                  # the model of phones that a hybrid one learns from; exp/phone/model
hotwords=                 # names and terms for stage 6 to favour, one a line
method=                   # the search of stage 6, such as beam; the model's own by default
chunk_ms=                 # stage 6 streams each utterance in such chunks, such as 320
baseline=                 # a model to compare with in the final table, such as openai/whisper-small
weights=int8              # stage 8's export: int8 or float

# Stages 2 to 8. The arguments are stage 3's effects, besides --noise and --rir.
run_later_stages() {
  local split held_out=(dev)
  for split in test eval_clean eval_other; do
    [[ ! -f $data/cuts_$split.jsonl.gz ]] || held_out+=("$split")
  done
  if run_stage 2 "features"; then extract_features train "${held_out[@]}"; fi
  if run_stage 3 "augment"; then augment_training_set "$@"; fi
  if run_stage 4 "lexicon"; then make_units; fi
  if run_stage 5 "train"; then train_model; fi
  if run_stage 6 "decode"; then decode_splits "${held_out[@]}"; fi
  if run_stage 7 "score"; then score_splits "${held_out[@]}"; fi
  if run_stage 8 "export"; then export_model "${held_out[@]}"; fi
}

# Reads the command line and the config, and asks kasr for the folders under $work.
start_recipe() {
  local settings head device paths name
  local folders=(data features augmented training aligned aligner lang lm graph)
  read_command_line "$@"
  find_config
  [[ ${method:-beam} =~ ^((ctc-)?(greedy|beam)|rescore)$ ]] ||
    die "--method takes greedy, beam, rescore, ctc-greedy or ctc-beam, not $method."
  [[ $gpus != 0 ]] || die "--gpus takes 1 or more."
  [[ ${chunk_ms:-} != 0 ]] || die "--chunk-ms takes a length, such as 320."
  [[ ${weights:=int8} =~ ^(int8|float)$ ]] || die "--weights takes int8 or float, not $weights."
  # Asked for first, so that a mistyped key stops the run before the long stages.
  settings=$(kasr info "$config" ${overrides[@]+"${overrides[@]}"} --work "$work" \
    --get features --get recipe.units --get recipe.vocab_size --get recipe.copies \
    --get recipe.lm --get recipe.beam --get model.head.type --get distillation.weight \
    --get training.device \
    "${folders[@]/#/--get=work.}")
  read -r feature_type units vocab_size copies wants_lm beam head distillation device paths \
    <<<"${settings//$'\n'/ }"
  read -r data features augmented training aligned own_aligner lang own_lm graph <<<"$paths"
  for name in data features augmented training aligned own_aligner lang own_lm graph; do
    printf -v "$name" %s "$work/${!name}"
  done
  topology=ctc
  [[ $head != hybrid ]] || topology=hybrid
  [[ $topology == ctc || $units == phone ]] || die "a hybrid head needs recipe.units: phone."
  [[ $topology == hybrid || -z $aligner ]] || die "--aligner is for a config with a hybrid head."

  if ((copies == 0)) && [[ -n ${noise:-} || ${rir:-simulated} != simulated ]]; then
    die "--noise and --rir need copies, and the config has none. Add --set recipe.copies=1."
  fi

  if $check; then
    ((stage <= 5 && stop_stage >= 5)) || die "--check is for stage 5."
    stop_stage=5
  fi
  # It loads torch, so it is asked only where a GPU is wanted or present.
  if ((stage < 5 && stop_stage >= 5)) && [[ $device != cpu ]] &&
    { [[ -n $gpus || $device == cuda ]] || compgen -G '/dev/nvidia[0-9]*' >/dev/null; }; then
    kasr devices --device "$device" ${gpus:+--gpus "$gpus"} >&2
  fi

  sharing=(${jobs:+--jobs "$jobs"} ${max_skipped:+--max-skipped "$max_skipped"})
  exp=${exp:-$work/exp/$(basename "${config%.*}")}
  choose_lm
  check_search
  search=$(search_name "$lm_option" "${chunk_ms:-}")
}

# Each search has hypotheses and scores of its own, such as test_beam_320ms.txt. $1 is the language
# model's option and $2 the chunk size, or empty.
search_name() {
  echo "${method:+_$method}${1:+_lm}${hotwords:+_hotwords}${2:+_$2ms}"
}

needs_features() {
  needs "$features/cuts_$1.jsonl.gz" 2
}

# Stage 0 of the free corpus $1.
download_corpus() {
  if [[ -z $corpus ]]; then
    kasr download "$1" "$work/download" ${url:+--url "$url"}
  else
    echo "Using $corpus." >&2
  fi
}

# The arguments are kasr prepare's: the corpus, its source, and options.
prepare_corpus() {
  if [[ -n $untranscribed ]]; then
    [[ -e $2 ]] || die "the corpus $2 is missing."
    label_recordings
    set -- "$@" --labelled "$labelled"
  fi
  kasr prepare "$@" "$data" ${sharing[@]+"${sharing[@]}"}
}

label_recordings() {
  labelled=$work/labelled/cuts.jsonl.gz
  kasr label "$teacher" "$untranscribed" "$labelled" ${side:+--side "$side"}
}

extract_features() {
  local split
  for split; do
    needs "$data/cuts_$split.jsonl.gz" 1
  done
  for split; do
    kasr features "$data/cuts_$split.jsonl.gz" "$features/cuts_$split.jsonl.gz" \
      --type "$feature_type" ${sharing[@]+"${sharing[@]}"}
  done
}

# The arguments are kasr augment's effects.
augment_training_set() {
  needs_features train
  if ((copies == 0)); then
    echo "Nothing is augmented: the config has recipe.copies 0." >&2
    return
  fi
  if [[ $noise == musan && ! -e $noise ]]; then
    kasr download musan "$work/download"
    noise=$work/download/musan/musan/noise
  fi
  if [[ $rir == rirs_noises && ! -e $rir ]]; then
    kasr download rirs_noises "$work/download"
    rir=$work/download/rirs_noises/RIRS_NOISES/simulated_rirs
  fi
  kasr augment "$features/cuts_train.jsonl.gz" "$augmented/cuts_train.jsonl.gz" --copies "$copies" \
    ${noise:+--noise "$noise"} ${rir:+--rir "$rir"} ${sharing[@]+"${sharing[@]}"} "$@"
}

make_units() {
  needs "$data/cuts_train.jsonl.gz" 1
  kasr lexicon "$data/cuts_train.jsonl.gz" "$lang" --units "$units" --vocab-size "$vocab_size" \
    ${lexicon:+--lexicon "$lexicon"}
  make_lm_and_graph
}

train_model() {
  local cuts=$training/cuts_train.jsonl.gz dev=$features/cuts_dev.jsonl.gz
  local bare=$data/cuts_untranscribed.jsonl.gz
  [[ -f $bare && ! $distillation =~ ^0(\.0)?$ ]] || bare=
  needs_features train
  needs_features dev
  needs "$cuts" 3
  needs "$lang/tokens.txt" 4
  [[ $topology == ctc ]] || align_training_set
  ! $check || overrides+=(--check)
  kasr train "$config" "$exp" --train "$cuts" --dev "$dev" --lang "$lang" ${gpus:+--gpus "$gpus"} \
    ${init:+--init "$init"} ${bare:+--untranscribed "$bare"} ${overrides[@]+"${overrides[@]}"}
}

train_aligner() {
  local device
  ! $check || die "--check needs the aligner. Train conf/phone.yaml first, or give --aligner."
  [[ -f $here/conf/phone.yaml ]] || die "a hybrid head needs a model of phones. Give --aligner."
  device=$(kasr info "$config" ${overrides[@]+"${overrides[@]}"} --get training.device)
  echo "First the aligner: conf/phone.yaml." >&2
  stoppable "$BASH" "$0" --config "$here/conf/phone.yaml" --stage 5 --stop-stage 5 --work "$work" \
    --set "training.device=$device" ${gpus:+--gpus "$gpus"} ||
    die "there is no aligner. Run this recipe with --config conf/phone.yaml, or give --aligner."
}

# Puts aligned manifests in the place of train_model's `cuts` and `dev`.
align_training_set() {
  [[ -d ${aligner:=$own_aligner} ]] || train_aligner
  kasr align "$aligner" "$cuts" "$aligned/cuts_train.jsonl.gz" --lang "$lang"
  kasr align "$aligner" "$dev" "$aligned/cuts_dev.jsonl.gz" --lang "$lang"
  cuts=$aligned/cuts_train.jsonl.gz dev=$aligned/cuts_dev.jsonl.gz
}

# With the language model, and also without, to show what that gains.
decode_splits() {
  local split options=(${method:+--method "$method"} ${chunk_ms:+--chunk-ms "$chunk_ms"})
  options+=(${hotwords:+--hotwords "$hotwords"})
  needs "$exp/model" 5
  tune_lm
  for split; do
    needs_features "$split"
    if [[ $lm_option == --lm=* ]]; then
      kasr decode "$exp/model" "$features/cuts_$split.jsonl.gz" \
        "$exp/decode/$split$(search_name "" "${chunk_ms:-}").txt" ${options[@]+"${options[@]}"}
    fi
    kasr decode "$exp/model" "$features/cuts_$split.jsonl.gz" "$exp/decode/$split$search.txt" \
      ${options[@]+"${options[@]}"} ${tuned_lm[@]+"${tuned_lm[@]}"}
  done
}

# Scores the hypotheses of split $1 whose name ends in $2.
score_file() {
  kasr score "$data/cuts_$1.jsonl.gz" "$exp/decode/$1$2.txt" --lang "$exp/model" \
    --out "$exp/score/$1$2.json" --html "$exp/score/$1$2.html"
}

score_splits() {
  local split name hypotheses stale names=("$search")
  [[ $lm_option != --lm=* ]] || names+=("$(search_name "" "${chunk_ms:-}")")
  for split; do
    needs "$exp/decode/$split$search.txt" 6
    stale=
    for name in "${names[@]}"; do
      hypotheses=$exp/decode/$split$name.txt
      # Hypotheses from before the model's last training must not be scored as its own.
      if [[ -f $hypotheses && $exp/model/model.yaml -nt $hypotheses ]]; then
        mv -n "$hypotheses" "$hypotheses.old" || true
        stale=1
      elif [[ $data/cuts_$split.jsonl.gz -nt $hypotheses ]]; then
        stale=1
      fi
    done
    [[ -z $stale ]] || decode_splits "$split"
    [[ -z ${names[1]+set} ]] || score_file "$split" "${names[1]}" >/dev/null
    printf '\n%s\n' "$split"
    score_file "$split" "$search"
  done
}

# The arguments are the splits to score it on.
export_model() {
  local head options=() dev=$features/cuts_dev.jsonl.gz
  needs "$exp/model" 5
  head=$(kasr info "$exp/model" --get exportable_head)
  if [[ $head == none ]]; then
    echo "Nothing is exported. kasr export $exp/model $exp/export tells why." >&2
    return
  fi
  [[ $head == own ]] || echo "Only this model's CTC head can be exported." >&2
  [[ $head == own && ${method:-} != ctc-* ]] || options+=(--ctc)
  [[ $weights == float ]] || options+=(--int8)
  [[ $weights == float || ! -f $dev ]] || options+=(--dev "$dev")
  tune_lm
  if [[ $lm_option == --lm=* && ${tuned_lm[1]} == --lm-weight=0.0 ]]; then
    echo "The language model does not help on dev, so the export has none." >&2
  else
    options+=(${tuned_lm[@]+"${tuned_lm[@]}"})
  fi
  kasr export "$exp/model" "$exp/export" ${options[@]+"${options[@]}"} \
    ${chunk_ms:+--chunk-ms "$chunk_ms"}
  [[ ! -f $dev ]] || print_results "$@"
}
