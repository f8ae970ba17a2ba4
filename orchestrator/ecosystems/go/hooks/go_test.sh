#!/bin/sh
# `go test` starts each test binary through this script. It has the binary name every test, copies
# those lines to a report, and leaves on the console what the user's own flags ask for.

binary=$1
shift
# `go run` comes this way too, and so does a `go test` that a test starts.
case "$FIXRUNNER_GO_REPORTS:$binary" in
  ?*:*.test) ;;
  *) exec "$binary" "$@" ;;
esac
report=$(mktemp "$FIXRUNNER_GO_REPORTS/go-XXXXXXXX") || exit
unset FIXRUNNER_GO_REPORTS

# From Go 1.20, the testing package can start its own lines with this byte.
mark=$(printf '\026')
verbose=test2json
case $(go version "$binary" 2>/dev/null) in
  *": go1.1"[0-9] | *": go1.1"[0-9][!0-9]*) mark='' verbose=true ;;
esac

# The testing package writes this profile after the last test. Printing cannot fake that.
profile=$report.profile
unmark="s/^$mark//; s/$mark( *(===|---) )/\\1/"
# Such a line may also follow a test's own unfinished one.
progress='(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP):) .*'
console="$unmark; /^ *$progress/d; s/$progress//"
for argument; do
  shift
  case $argument in
    -test.v=test2json) console='' && continue ;;
    -test.v | -test.v=true) console=$unmark && continue ;;
    -test.v=*) continue ;;
    -test.memprofile=*) profile=$binary ;;
  esac
  set -- "$@" "$argument"
done

printf '%s\n%s\n' "$(pwd -P)" "$verbose" >"$report.package"
{
  "$binary" -test.v="$verbose" -test.memprofile="$report.profile" "$@" 2>&1
  echo $? >"$report.status"
} | LC_ALL=C sed -E -e "/$mark(=== |--- )|^(    |panic: |fatal error: |testing: )/w $report" -e "$console"

# If the testing package's last word is that it had no tests, any results were printed by others.
case $(tail -n 1 "$report") in
  *'no tests to run') ;;
  *) [ -s "$profile" ] && : >"$report.finished" ;;
esac
rm -f "$report.profile"
read -r status <"$report.status" || status=1
exit "$status"
