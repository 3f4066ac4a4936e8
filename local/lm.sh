# shellcheck shell=bash
# A recipe's language model and decoding graph, and the searches that suit them.
# shellcheck disable=SC2154

# Sets `lm_file` to the language model, if there is one, and `lm_option` to the option that applies it.
choose_lm() {
  lm_file=${lm:-}
  lm_option=
  [[ -z $lm_file || -z ${text:-} ]] || die "--text is for the recipe's own language model. Drop --lm."
  [[ ${method:-} != *greedy ]] || wants_lm=false
  [[ -n $lm_file || ($wants_lm == false && -z ${text:-} && $units != phone) ]] || lm_file=$own_lm
  [[ $lm_file != none ]] || lm_file=
  [[ -z $lm_file ]] || lm_option=--lm=$lm_file
  [[ -z $lm_file || $units != phone ]] || lm_option=--graph=$graph
}

# Stops now at what would otherwise stop stage 6, after the training.
check_search() {
  local file
  for file in "${text:-}" "${hotwords:-}" "${lexicon:-}" "${init:-}" "$aligner" "${lm:+$lm_file}" \
    "$untranscribed"; do
    [[ -z $file || -e $file ]] || die "$file is missing."
  done
  [[ -z ${baseline:-} || -e $baseline || $baseline == */*[Ww]hisper* ]] || die "$baseline is missing."
  [[ -z $untranscribed ]] || ((stage <= 1)) || [[ -d $work/labelled ]] ||
    die "stage 1 labels --untranscribed. Run again with --stage 1."
  [[ $units != phone || -z ${hotwords:-} ]] || die "a model of phones takes no --hotwords."
  [[ $lm_option != --graph=* || -z ${method:-} ]] || die "a graph has its own search. Drop --method."
  [[ ${method:-} != *greedy || -z $lm_option${hotwords:-} ]] ||
    die "--method $method takes no language model or hotwords. Use beam, or --lm none."
  [[ $feature_type != whisper || -z ${chunk_ms:-} ]] || die "Whisper's features cannot stream."
}

make_lm_and_graph() {
  [[ -z $lm_file || -n ${lm:-} ]] || make_lm
  [[ $lm_option != --graph=* ]] || kasr graph "$lang" "$lm_file" "$graph" --topology "$topology" \
    --dev "$data/cuts_dev.jsonl.gz"
}

# From the training transcripts and --text, without any sentence of another split.
make_lm() {
  local cuts options=()
  for cuts in "$data"/cuts_*.jsonl.gz; do
    [[ $cuts == */cuts_train.jsonl.gz || $cuts == */cuts_untranscribed.jsonl.gz ]] ||
      options+=(--exclude "$cuts")
  done
  if [[ -d ${text:-} ]]; then
    options+=("$text"/*)
  elif [[ -n ${text:-} ]]; then
    options+=("$text")
  fi
  if [[ $units == phone ]]; then
    # A graph takes far more memory for each n-gram than the model by itself.
    options+=(--max-ngrams 200000)
  else
    options+=(--general --max-ngrams 2000000)
  fi
  kasr lm "$data/cuts_train.jsonl.gz" --out "$lm_file" --lang "$lang" \
    --dev "$data/cuts_dev.jsonl.gz" "${options[@]}"
}

# Sets `tuned_lm` to the options that apply the language model with its best weights on dev.
tune_lm() {
  local tuned=$exp/decode/weights${search/_hotwords/}.txt
  local wide=()
  [[ $lm_option != --lm=* ]] || wide=(--beam "$beam")
  tuned_lm=()
  [[ -n $lm_option ]] || return 0
  needs "$lang/tokens.txt" 4
  # What stage 4 made may be from other files than those named now.
  [[ -z ${lm:-}${text:-} && -e $lm_file ]] || make_lm_and_graph
  needs "${lm_option#*=}" 4
  needs_features dev
  kasr tune "$exp/model" "$features/cuts_dev.jsonl.gz" "$tuned" "$lm_option" \
    ${wide[@]+"${wide[@]}"} ${method:+--method "$method"} ${chunk_ms:+--chunk-ms "$chunk_ms"} \
    >/dev/null
  tuned=$(<"$tuned")
  # shellcheck disable=SC2034
  tuned_lm=("$lm_option" "${tuned% *}" "${tuned#* }" ${wide[@]+"${wide[@]}"})
}
