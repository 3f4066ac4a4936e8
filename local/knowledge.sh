# shellcheck shell=bash
# A recipe's language model and decoding graph, and the searches that suit them.
# shellcheck disable=SC2154

# Sets `arpa` to the language model, if there is one, and `weighed` to the option that applies it.
choose_knowledge() {
  arpa=${lm:-}
  weighed=
  [[ -z $arpa || -z ${text:-} ]] || die "--text is for the recipe's own language model. Drop --lm."
  [[ -n $arpa || ($wants_lm == false && -z ${text:-} && $units != phone) ]] || arpa=$lang/lm.arpa
  [[ $arpa != none ]] || arpa=
  [[ -z $arpa ]] || weighed=--lm=$arpa
  [[ -z $arpa || $units != phone ]] || weighed=--graph=$lang/graph
  [[ $weighed != --graph=* || $topology == ctc ]] || weighed=--graph=$lang/${topology}_graph
}

# Stops now at what would otherwise stop stage 6, after the training.
check_search() {
  local file
  for file in "${text:-}" "${hotwords:-}" "${lexicon:-}" "${init:-}" "$aligner" "${lm:+$arpa}"; do
    [[ -z $file || -e $file ]] || die "$file is missing."
  done
  [[ $units != phone || -z ${hotwords:-} ]] || die "a model of phones takes no --hotwords."
  [[ $weighed != --graph=* || -z ${method:-} ]] || die "a graph has its own search. Drop --method."
  [[ ${method:-} != *greedy || -z $weighed${hotwords:-} ]] ||
    die "--method $method takes no language model or hotwords. Use beam, or --lm none."
  [[ $feature_type != whisper || -z ${chunk_ms:-} ]] || die "Whisper's encoder cannot stream."
}

make_knowledge() {
  [[ -z $arpa || -n ${lm:-} ]] || make_lm
  [[ $weighed != --graph=* ]] || kasr graph "$lang" "$arpa" "${weighed#*=}" --topology "$topology" \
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
