#!/bin/sh
# Cargo starts each binary through this script. A test binary is asked for the list of its tests,
# and then logs their results to a file, where printing cannot reach.

binary=$1
shift

is_test_run() {
  # A cargo that a test starts comes this way too.
  [ -n "$FIXRUNNER_CARGO_REPORTS" ] && [ -f "$binary.d" ] || return
  for argument; do
    case $argument in --list | --bench | --help | -h | --logfile*) return 1 ;; esac
  done
  # Only the standard harness knows these flags. This text is from its help.
  grep -qaF 'Test Attributes:' "$binary"
}
is_test_run "$@" || exec "$binary" "$@"

report=$(mktemp "$FIXRUNNER_CARGO_REPORTS/cargo-$(date +%s%N)-XXXXXX") || exit
unset FIXRUNNER_CARGO_REPORTS

# The first source that the compiler read is the crate's root.
{
  pwd -P
  sed -n '1s/^[^:]*: //p' "$binary.d"
} >"$report.crate"
"$binary" --list "$@" >"$report.list" 2>/dev/null </dev/null

exec 3>&1
{
  "$binary" --logfile "$report.log" "$@" 2>&1 >&3 3>&-
  echo $? >"$report.status"
} | {
  # The user did not pass the flag, so a warning about it would only puzzle them.
  sed -u 's/^warning: .--logfile. is deprecated//; q'
  cat
} >&2
read -r status <"$report.status" || status=1
exit "$status"
