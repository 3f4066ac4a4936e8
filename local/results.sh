# shellcheck shell=bash
# The table that ends a recipe: the model's CER, and the export's as it will be used.
# shellcheck disable=SC2154

# The arguments are the splits.
print_results() {
  local name chunk facts table splits=("$@")
  local own=(${method:+--method "$method"} ${hotwords:+--hotwords "$hotwords"})
  chunk=$(kasr info "$exp/export" --get chunk_ms)
  [[ $chunk =~ ^[0-9]+$ ]] || chunk=
  # On one thread. The audio may have gone since stage 2, and the CERs need none.
  facts=$(kasr bench "$exp/export" "$data/cuts_dev.jsonl.gz") || facts=
  table=$(table_line "CER, %" "${splits[@]}" MB RTF)$'\n'

  if [[ $lm_option == --lm=* ]]; then
    add_row "Model, whole, no LM" "$exp/model" "$(search_name "" "")" "" "" ${own[@]+"${own[@]}"}
  fi
  own+=(${tuned_lm[@]+"${tuned_lm[@]}"})
  name=$(search_name "$lm_option" "")
  add_row "Model, whole" "$exp/model" "$name" "" "" ${own[@]+"${own[@]}"}
  if [[ -n $chunk ]]; then
    add_row "Model, streamed at $chunk ms" "$exp/model" "${name}_${chunk}ms" "" "" \
      ${own[@]+"${own[@]}"} --chunk-ms "$chunk"
  fi
  add_row "Export in $weights, whole" "$exp/export" _export "$(fact size_mb)" "$(fact rtf)"
  if [[ -n $chunk ]]; then
    add_row "Export in $weights, streamed at $chunk ms" "$exp/export" "_export_${chunk}ms" \
      "$(fact size_mb)" "$(fact stream_rtf)" --chunk-ms "$chunk"
  fi
  printf '\n%s' "$table"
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
    cells+=("$(awk '$1 == "CER" { print substr($2, 1, length($2) - 1); exit }' <<<"$rates")")
  done
  table+=$(table_line "$1" "${cells[@]}" ${4:+"$4"} ${5:+"$5"})$'\n'
}
