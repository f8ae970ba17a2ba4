#!/bin/sh
# Cargo starts each binary through this script. A test binary is asked for the list of its tests,
# and then logs their results to a file, where printing cannot reach.

hooks=${0%/*}
# shellcheck disable=SC2034 # The settings read it.
platform=$1
binary=$2
shift 2

# This puts back the variables that led here, and defines `launch` as the project's own runner.
# shellcheck source=/dev/null
. "$hooks/cargo-settings"

is_test_run() {
  [ -f "$binary.d" ] || return
  for argument; do
    case $argument in --list | --bench | --help | -h | --logfile*) return 1 ;; esac
  done
  # Only the standard harness knows these flags. This text is from its help.
  grep -qaF 'Test Attributes:' "$binary"
}
is_test_run "$@" || { launch "$binary" "$@"; exit; }

report=$(mktemp "$hooks/../reports/cargo-$(date +%s%N)-XXXXXX") || exit

# The first source that the compiler read is the crate's root.
sources=$(sed -n '1s/^[^:]*: //p' "$binary.d")
printf '%s\n%s\n' "$(pwd -P)" "$sources" >"$report.crate"
# Of cargo-nextest, which starts the binary once for each try of each test.
[ "${NEXTEST_ATTEMPT:-1}" = 1 ] || : >"$report.retry"

# The filters for this binary, or `*` for all its tests. Sources are named from the workspace's root.
selected() {
  sources=$sources awk -F '\t' '
    BEGIN { text = ENVIRON["sources"]; gsub(/\\ /, "\n", text); count = split(text, source, / /) }
    {
      for (i = 1; i <= count; i++) {
        name = "/" source[i]; gsub(/\n/, " ", name)
        if (substr("/" $1, length($1) + 2 - length(name)) != name) continue
        if ($2 != "") { print $2; continue }
        if (i == 1) { print "*"; continue }
        sub(/(\/mod)?\.rs$/, "", name); sub(/.*\//, "", name); print name "::"
      }
    }' "$hooks/cargo-selection" | sort -u
}

has_filter=false
from_console=false
[ -f "$hooks/cargo-no-flags" ] && from_console=true
for argument; do
  case $argument in
    -q | --quiet | --format* | --nocapture | --no-capture) from_console=false ;;
    --exact | [!-]*) has_filter=true ;;
  esac
done

if [ -f "$hooks/cargo-selection" ]; then
  filters=$(selected)
  [ -n "$filters" ] || { : >"$report.log" && echo 0 >"$report.status" && exit; }
  if ! $has_filter && ! $from_console && [ "$filters" = "${filters#*\*}" ]; then
    # shellcheck disable=SC2086 # They are Rust paths.
    set -- "$@" $filters
  fi
fi

launch "$binary" --list "$@" >"$report.list" 2>/dev/null </dev/null

if $from_console; then
  {
    launch "$binary" "$@"
    echo $? >"$report.status"
  } | tee "$report.console"
  sed -n -E -e '/^(failures|successes):$/q' \
    -e 's/^test ([^ ]+)( - should panic)? \.\.\. (ok$|FAILED|ignored).*/\3 \1/; T' \
    -e 's/^FAILED/failed/; p' "$report.console" >"$report.log"
  rm "$report.console"
else
  exec 3>&1
  {
    launch "$binary" --logfile "$report.log" "$@" 2>&1 >&3 3>&-
    echo $? >"$report.status"
  } | {
    # The user did not pass the flag, so a warning about it would only puzzle them.
    sed -u 's/^warning: .--logfile. is deprecated//; q'
    cat
  } >&2
fi
read -r status <"$report.status" || status=1
exit "$status"
