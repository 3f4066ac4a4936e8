# shellcheck shell=bash
# What the speech recipes share: the work folder's layout, and stages 2 to 8.
# run.sh sets the options, and these read them.
# shellcheck disable=SC2154

glue=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=local/common.sh
source "$glue/common.sh"

# Reads the command line and the config, and names the folders under $work.
start_recipe() {
  local settings
  read_command_line "$@"
  find_config
  [[ ${method:-beam} =~ ^((ctc-)?(greedy|beam)|rescore)$ ]] ||
    die "--method takes greedy, beam, rescore, ctc-greedy or ctc-beam, not $method."
  [[ ${chunk_ms:-} != 0 ]] || die "--chunk-ms takes a length, such as 320."
  [[ ${weights:=int8} =~ ^(int8|float)$ ]] || die "--weights takes int8 or float, not $weights."
  # Asked for first, so that a mistyped key stops the run before the long stages.
  settings=$(kasr info "$config" ${overrides[@]+"${overrides[@]}"} \
    --get features --get recipe.units --get recipe.vocab_size --get recipe.copies \
    --get recipe.lm)
  { read -r feature_type; read -r units; read -r vocab_size; read -r copies; read -r wants_lm; } \
    <<<"$settings"

  if ((copies == 0)) && [[ -n ${noise:-} || ${rir:-simulated} != simulated ]]; then
    die "--noise and --rir need copies, and the config has none. Add --set recipe.copies=1."
  fi

  data=$work/data
  features=$work/features/$feature_type
  augmented=$work/augmented/${feature_type}_x$copies
  lang=$work/lang/$units
  exp=${exp:-$work/exp/$(basename "${config%.*}")}
  choose_knowledge
  check_search
  # Each search has hypotheses and scores of its own, such as test_beam_320ms.txt.
  search=${method:+_$method}${weighed:+_lm}${hotwords:+_hotwords}${chunk_ms:+_${chunk_ms}ms}
}

# Sets `arpa` to the language model, if there is one, and `weighed` to the option that applies it.
choose_knowledge() {
  arpa=${lm:-}
  weighed=
  [[ -z $arpa || -z ${text:-} ]] || die "--text is for the recipe's own language model. Drop --lm."
  [[ -n $arpa || ($wants_lm == false && -z ${text:-} && $units != phone) ]] || arpa=$lang/lm.arpa
  [[ $arpa != none ]] || arpa=
  [[ -z $arpa ]] || weighed=--lm=$arpa
  [[ -z $arpa || $units != phone ]] || weighed=--graph=$lang/graph
}

# Stops now at what would otherwise stop stage 6, after the training.
check_search() {
  local file
  for file in "${text:-}" "${hotwords:-}" "${lexicon:-}" "${init:-}" "${lm:+$arpa}"; do
    [[ -z $file || -e $file ]] || die "$file is missing."
  done
  [[ $units != phone || -z ${hotwords:-} ]] || die "a model of phones takes no --hotwords."
  [[ $weighed != --graph=* || -z ${method:-} ]] || die "a graph has its own search. Drop --method."
  [[ ${method:-} != *greedy || -z $weighed${hotwords:-} ]] ||
    die "--method $method takes no language model or hotwords. Use beam, or --lm none."
  [[ $feature_type != whisper || -z ${chunk_ms:-} ]] || die "Whisper's encoder cannot stream."
}

needs_features() {
  needs "$features/cuts_$1.jsonl.gz" 2
}

prepare_corpus() {
  kasr prepare "$@" "$data" ${jobs:+--jobs "$jobs"}
}

extract_features() {
  local split
  for split; do
    needs "$data/cuts_$split.jsonl.gz" 1
  done
  for split; do
    kasr features "$data/cuts_$split.jsonl.gz" "$features/cuts_$split.jsonl.gz" \
      --type "$feature_type" ${jobs:+--jobs "$jobs"}
  done
}

# The arguments are kasr augment's effects.
augment_training_set() {
  needs_features train
  if ((copies == 0)); then
    echo "Nothing is augmented: the config has recipe.copies 0." >&2
    return
  fi
  kasr augment "$features/cuts_train.jsonl.gz" "$augmented/cuts_train.jsonl.gz" \
    --copies "$copies" ${jobs:+--jobs "$jobs"} "$@"
}

make_units() {
  needs "$data/cuts_train.jsonl.gz" 1
  kasr lexicon "$data/cuts_train.jsonl.gz" "$lang" --units "$units" --vocab-size "$vocab_size" \
    ${lexicon:+--lexicon "$lexicon"}
  make_knowledge
}

make_knowledge() {
  [[ -z $arpa || -n ${lm:-} ]] || make_lm
  [[ $weighed != --graph=* ]] || kasr graph "$lang" "$arpa" "$lang/graph" --dev "$data/cuts_dev.jsonl.gz"
}

# From the training transcripts and --text. No sentence of another split enters it.
make_lm() {
  local cuts options=()
  for cuts in "$data"/cuts_*.jsonl.gz; do
    [[ $cuts == */cuts_train.jsonl.gz ]] || options+=(--exclude "$cuts")
  done
  if [[ -d ${text:-} ]]; then
    options+=("$text"/*)
  elif [[ -n ${text:-} ]]; then
    options+=("$text")
  fi
  # A graph takes far more memory for each n-gram than the model by itself.
  [[ $units != phone ]] || options+=(--max-ngrams 200000)
  kasr lm "$data/cuts_train.jsonl.gz" --out "$arpa" --lang "$lang" \
    --dev "$data/cuts_dev.jsonl.gz" "${options[@]}"
}

train_model() {
  local cuts=$features/cuts_train.jsonl.gz
  needs_features train
  needs_features dev
  if ((copies > 0)); then
    cuts=$augmented/cuts_train.jsonl.gz
    needs "$cuts" 3
  fi
  needs "$lang/tokens.txt" 4
  kasr train "$config" "$exp" --train "$cuts" --dev "$features/cuts_dev.jsonl.gz" \
    --lang "$lang" ${init:+--init "$init"} ${overrides[@]+"${overrides[@]}"}
}

decode_splits() {
  local split tuned options=(${method:+--method "$method"} ${chunk_ms:+--chunk-ms "$chunk_ms"})
  needs "$exp/model" 5
  if [[ -n $weighed ]]; then
    # What stage 4 made may be from other files than those named now.
    [[ -z ${lm:-}${text:-} ]] || make_knowledge
    needs "${weighed#*=}" 4
    needs_features dev
    options+=("$weighed")
    tuned=$(kasr tune "$exp/model" "$features/cuts_dev.jsonl.gz" \
      "$exp/decode/weights${search/_hotwords/}.txt" "${options[@]}")
    options+=("${tuned% *}" "${tuned#* }")
  fi
  for split; do
    needs_features "$split"
    kasr decode "$exp/model" "$features/cuts_$split.jsonl.gz" "$exp/decode/$split$search.txt" \
      ${options[@]+"${options[@]}"} ${hotwords:+--hotwords "$hotwords"}
  done
}

score_splits() {
  local split hypotheses
  for split; do
    hypotheses=$exp/decode/$split$search.txt
    needs "$hypotheses" 6
    # Hypotheses from before the model's last training must not be scored as its own.
    [[ ! $exp/model/model.yaml -nt $hypotheses ]] || decode_splits "$split"
    printf '\n%s\n' "$split"
    kasr score "$data/cuts_$split.jsonl.gz" "$hypotheses" \
      --lang "$exp/model" --out "$exp/score/$split$search.json"
  done
}

export_model() {
  local head options=()
  needs "$exp/model" 5
  head=$(kasr info "$exp/model" --get exportable_head)
  if [[ $head == none ]]; then
    echo "Nothing is exported. kasr export $exp/model $exp/export tells why." >&2
    return
  fi
  [[ $head == own ]] || echo "Only this model's CTC head can be exported." >&2
  [[ $head == own && ${method:-} != ctc-* ]] || options+=(--ctc)
  [[ $weights == float ]] || options+=(--int8)
  kasr export "$exp/model" "$exp/export" ${options[@]+"${options[@]}"} \
    ${chunk_ms:+--chunk-ms "$chunk_ms"}
}
