# shellcheck shell=bash
# A recipe's command line. The settings at the top of its run.sh are its options:
# `stop_stage=7  # help` there makes `--stop-stage N` and `--stop-stage=N`.

die() {
  echo "error: $*" >&2
  exit 1
}

# The files that hold the recipe's options and stages.
recipe_files=("$0")

# Their lines from "# Options" to the next blank one. Of two for one option, run.sh's counts.
option_lines() {
  sed -n '/^# Options/,/^$/{/^[a-z_]*=/p;}' "${recipe_files[@]}" | awk -F= '!seen[$1]++'
}

usage() {
  local line name
  sed -n '2,/^[^#]/{/^#/{s/^# \{0,1\}//;p;};}' "$0"
  printf '\nUsage: %s [OPTION]...\n\n' "$0"
  while IFS= read -r line; do
    name=${line%%=*}
    printf '  %-16s %s%s\n' "--${name//_/-}" "${line#*# }" "${!name:+ [${!name}]}"
  done < <(option_lines)
  printf '  %-16s %s\n' --set "KEY=VALUE: change a key of the config; repeatable"
  printf '\nStages:\n'
  sed -n 's/^ *if run_stage \([0-9]*\) "\([^"]*\)".*/  \1  \2/p' "${recipe_files[@]}"
}

# Sets the options' variables, and `overrides` to the --set arguments.
parse_options() {
  local option name value known
  known=" set $(option_lines | cut -d= -f1 | tr '\n' ' ')"
  overrides=()
  while (($#)); do
    option=${1%%=*}
    name=${option#--}
    name=${name//-/_}
    if [[ $option == --help || $option == -h ]]; then
      usage
      exit 0
    elif [[ $option != --* || ! $name =~ ^[a-z_]+$ || $known != *" $name "* ]]; then
      die "unknown option $option. $0 --help lists the options."
    elif [[ $name == check && $1 != *=* ]]; then
      value=true
    elif [[ $1 == *=* ]]; then
      value=${1#*=}
    elif (($# > 1)) && [[ $2 != --* ]]; then
      value=$2
      shift
    else
      value=
    fi
    shift
    [[ -n $value ]] || die "$option needs a value."
    # The shell expands no tilde after "=".
    [[ $value == \~/* ]] && value=$HOME/${value#\~/}
    case $name in
      set) overrides+=(--set "$value") ;;
      check)
        [[ $value =~ ^(true|false)$ ]] || die "--check takes no value."
        printf -v "$name" %s "$value"
        ;;
      stage | stop_stage | jobs | gpus | chunk_ms)
        [[ $value =~ ^[0-9]{1,4}$ ]] || die "$option takes a whole number, not $value."
        printf -v "$name" %d "$((10#$value))"
        ;;
      *) printf -v "$name" %s "$value" ;;
    esac
  done
}
