# shellcheck shell=bash
# What every recipe needs: finding kasr and the config, and choosing the stages to run.
# run.sh sets the options, and these read them.
# shellcheck disable=SC2154

# shellcheck source=local/options.sh
source "$glue/options.sh"

# Makes a signal stop this shell's jobs, and the shell only once they have saved their work.
pass_on_signals() {
  trap 'stop_jobs 129' HUP
  trap 'stop_jobs 130' INT
  trap 'stop_jobs 143' TERM
}

stop_jobs() {
  trap '' HUP INT TERM
  # shellcheck disable=SC2046
  kill -TERM $(jobs -p) 2>/dev/null || true
  wait
  exit "$1"
}

# Runs a command as a job, since bash holds a trap back while one runs in the foreground.
stoppable() {
  pass_on_signals
  "$@" <&0 &
  wait $!
}

kasr() {
  local program
  if [[ -n ${KASR_PYTHON:-} ]]; then
    stoppable "$KASR_PYTHON" -P -m kasr_cli "$@"
  elif program=$(type -P kasr); then
    stoppable "$program" "$@"
  elif [[ -x $glue/../.venv/bin/kasr ]]; then
    stoppable "$glue/../.venv/bin/kasr" "$@"
  else
    die "kasr is not on PATH. Activate its environment, or run make install in its checkout."
  fi
}

read_command_line() {
  local last_stage=$stop_stage
  parse_options "$@"
  ((stage <= last_stage)) || die "there is no stage $stage: the last is $last_stage."
  ((stage <= stop_stage)) || die "--stage $stage comes after --stop-stage $stop_stage."
  [[ $jobs != 0 ]] || die "--jobs takes 1 or more."
}

find_config() {
  [[ -f $config || ! -f $here/$config ]] || config=$here/$config
  [[ -f $config ]] || die "the config $config is missing. The recipe's own are in $here/conf."
}

# True, with a heading, if stage $1 is one to run.
run_stage() {
  ((stage <= $1 && $1 <= stop_stage)) || return 1
  echo "== Stage $1: $2" >&2
}

# Stops, naming stage $2, unless the file $1 exists.
needs() {
  [[ -e $1 ]] || die "$1 is missing. Stage $2 makes it: run again with --stage $2."
}
