#!/bin/sh
# `go test` starts each test binary through this script, after the words of the project's own -exec.
# It has the binary name every test, copies those lines to a report, and leaves on the console what
# the user's own flags ask for. Beside it may lie `go-selection`, with a folder, a tab and a pattern
# on each line, and `go-silenced`.

binary=''
for argument; do
  case $argument in *.test) binary=$argument && break ;; esac
done
# `go run` comes this way too.
hooks=$FIXRUNNER_GO_HOOKS
if [ -z "$hooks" ] || [ -z "$binary" ]; then exec "$@"; fi
report=$(mktemp "$hooks/../reports/go-XXXXXXXX") || exit

if [ -n "$FIXRUNNER_GO_FLAGS" ]; then
  export GOFLAGS="$FIXRUNNER_GO_FLAGS"
elif [ -n "${FIXRUNNER_GO_FLAGS+set}" ]; then
  unset GOFLAGS
fi
unset FIXRUNNER_GO_HOOKS FIXRUNNER_GO_FLAGS

# From Go 1.20, the testing package can start its own lines with this byte.
mark=$(printf '\026')
verbose=test2json
case $(go version "$binary" 2>/dev/null) in
  *": go1.1"[0-9] | *": go1.1"[0-9][!0-9]*) mark='' verbose=true ;;
esac
printf '%s\n%s\n' "$(pwd -P)" "$verbose" >"$report.package"

pattern=''
if [ -f "$hooks/go-selection" ]; then
  pattern=$(here=$(pwd -P) awk -F '\t' '$1 == ENVIRON["here"] { print $2 }' "$hooks/go-selection")
  [ -n "$pattern" ] || { echo 0 >"$report.status" && exit; }
fi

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
    -test.run=*) pattern=${argument#*=} ;;
  esac
  set -- "$@" "$argument"
  if [ "$argument" = "$binary" ]; then
    set -- "$@" -test.v="$verbose" -test.memprofile="$report.profile" ${pattern:+"-test.run=$pattern"}
  fi
done

{
  "$@" 2>&1
  echo $? >"$report.status"
} | LC_ALL=C sed -E -e "/$mark(=== |--- )|^(    |panic: |fatal error: |testing: )/w $report" -e "$console"
read -r status <"$report.status" || status=1

# Where TestMain has taken the standard output away, only exit codes tell. If the binary failed,
# each test is run by itself.
report_silenced_tests() {
  sed -n -E 's/^func (Test([^a-z( ][^( ]*)?) *\( *[[:alnum:]_]* *\*[[:alnum:]_.]*T[ ,]*\).*/\1/p' \
    ./*_test.go | sort -u | grep -E -e "${pattern%%/*}" | while read -r name; do
    grep -qaF ".$name" "$binary" || continue
    result=PASS
    printf '%s=== RUN   %s\n' "$mark" "$name"
    [ "$status" = 0 ] || "$@" "-test.run=^$name\$" >/dev/null 2>&1 </dev/null || result=FAIL
    printf '%s--- %s: %s (0.00s)\n' "$mark" "$result" "$name"
  done
}

# If the testing package's last word is that it had no tests, any results were printed by others.
case $(tail -n 1 "$report") in
  *'no tests to run') ;;
  *)
    if [ -s "$profile" ]; then
      : >"$report.finished"
      if [ -f "$hooks/go-silenced" ] && ! grep -qaF '=== RUN' "$report" &&
        grep -qE '^func (TestMain|init)\(' ./*_test.go; then
        report_silenced_tests "$@" >>"$report"
      fi
    fi
    ;;
esac
rm -f "$report.profile"
exit "$status"
