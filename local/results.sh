# shellcheck shell=bash
# The table that ends a recipe: the model's CER, and the export's as it will be used.
# shellcheck disable=SC2154

# The arguments are the splits.
print_results() {
  local name chunk facts table note="" splits=("$@")
  local biased=(${hotwords:+--hotwords "$hotwords"}) model="Model${method:+, $method}"
  local own=(${method:+--method "$method"} ${biased[@]+"${biased[@]}"})
  local exported=_export${hotwords:+_hotwords}
  chunk=$(kasr info "$exp/export" --get chunk_ms)
  [[ $chunk =~ ^[0-9]+$ ]] || chunk=
  # On one thread. The audio may have gone since stage 2, and the CERs need none.
  facts=$(kasr bench "$exp/export" "$data/cuts_dev.jsonl.gz") || facts=
  table=$(table_line "CER, %" "${splits[@]}" MB RTF)$'\n'

  if [[ $lm_option == --lm=* ]]; then
    add_row "$model, whole, no LM" "$exp/model" "$(search_name "" "")" "" "" ${own[@]+"${own[@]}"}
  fi
  own+=(${tuned_lm[@]+"${tuned_lm[@]}"})
  name=$(search_name "$lm_option" "")
  # With --chunk-ms the weights are tuned for chunks, and must not replace an earlier result.
  add_row "$model, whole" "$exp/model" "$name${chunk_ms:+_whole}" "" "" ${own[@]+"${own[@]}"}
  if [[ -n $chunk ]]; then
    add_row "$model, streamed at $chunk ms" "$exp/model" "${name}_${chunk}ms" "" "" \
      ${own[@]+"${own[@]}"} --chunk-ms "$chunk"
  fi
  add_row "Export in $weights, whole" "$exp/export" "$exported" "$(fact size_mb)" "$(fact rtf)" \
    ${biased[@]+"${biased[@]}"}
  if [[ -n $chunk ]]; then
    add_row "Export in $weights, streamed at $chunk ms" "$exp/export" "${exported}_${chunk}ms" \
      "$(fact size_mb)" "$(fact stream_rtf)" --chunk-ms "$chunk" ${biased[@]+"${biased[@]}"}
  fi
  if [[ -n ${baseline:-} ]]; then
    facts=$(kasr bench "$baseline" "$data/cuts_dev.jsonl.gz") || facts=
    add_row "$baseline" "$baseline" _baseline "$(fact size_mb)" "$(fact rtf)"
  fi
  printf '\n%s' "$table"
  [[ -z $note ]] || echo "$note"
}

fact() {
  awk -v name="$1" '$1 == name { print $2 }' <<<"$facts"
}

table_line() {
  printf '%-38s' "$1"
  printf '%12s' "${@:2}"
}

# add_row LABEL MODEL FILE_ENDING SIZE RTF [DECODE'S OPTION]...
add_row() {
  local split hypotheses rates cells=()
  for split in "${splits[@]}"; do
    needs_features "$split"
    hypotheses=$exp/decode/$split$3.txt
    kasr decode "$2" "$features/cuts_$split.jsonl.gz" "$hypotheses" "${@:6}"
    rates=$(score_file "$split" "$3")
    [[ $rates != *$'\nNote: '* ]] || note="Note: in $split, ${rates#*$'\nNote: '}"
    cells+=("$(awk '$1 == "CER" { print substr($2, 1, length($2) - 1); exit }' <<<"$rates")")
  done
  table+=$(table_line "$1" "${cells[@]}" ${4:+"$4"} ${5:+"$5"})$'\n'
}
