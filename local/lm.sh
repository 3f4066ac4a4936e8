# shellcheck shell=bash
# A recipe's language model and decoding graph, and the searches that suit them.
# shellcheck disable=SC2154

# Sets `arpa` to the language model, if there is one, and `lm_option` to the option that applies it.
choose_lm() {
  arpa=${lm:-}
  lm_option=
  [[ -z $arpa || -z ${text:-} ]] || die "--text is for the recipe's own language model. Drop --lm."
  [[ -n $arpa || ($wants_lm == false && -z ${text:-} && $units != phone) ]] || arpa=$own_lm
  [[ $arpa != none ]] || arpa=
  [[ -z $arpa ]] || lm_option=--lm=$arpa
  [[ -z $arpa || $units != phone ]] || lm_option=--graph=$graph
}

# Stops now at what would otherwise stop stage 6, after the training.
check_search() {
  local file
  for file in "${text:-}" "${hotwords:-}" "${lexicon:-}" "${init:-}" "$aligner" "${lm:+$arpa}"; do
    [[ -z $file || -e $file ]] || die "$file is missing."
  done
  [[ $units != phone || -z ${hotwords:-} ]] || die "a model of phones takes no --hotwords."
  [[ $lm_option != --graph=* || -z ${method:-} ]] || die "a graph has its own search. Drop --method."
  [[ ${method:-} != *greedy || -z $lm_option${hotwords:-} ]] ||
    die "--method $method takes no language model or hotwords. Use beam, or --lm none."
  [[ $feature_type != whisper || -z ${chunk_ms:-} ]] || die "Whisper's features cannot stream."
}

make_lm_and_graph() {
  [[ -z $arpa || -n ${lm:-} ]] || make_lm
  [[ $lm_option != --graph=* ]] || kasr graph "$lang" "$arpa" "$graph" --topology "$topology" \
    --dev "$data/cuts_dev.jsonl.gz"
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

# Sets `tuned_lm` to the options that apply the language model with its best weights on dev.
tune_lm() {
  local tuned=$exp/decode/weights${search/_hotwords/}.txt
  tuned_lm=()
  [[ -n $lm_option ]] || return 0
  # What stage 4 made may be from other files than those named now.
  [[ -z ${lm:-}${text:-} ]] || make_lm_and_graph
  needs "${lm_option#*=}" 4
  needs_features dev
  kasr tune "$exp/model" "$features/cuts_dev.jsonl.gz" "$tuned" "$lm_option" \
    ${method:+--method "$method"} ${chunk_ms:+--chunk-ms "$chunk_ms"} >/dev/null
  tuned=$(<"$tuned")
  # shellcheck disable=SC2034
  tuned_lm=("$lm_option" "${tuned% *}" "${tuned#* }")
}
