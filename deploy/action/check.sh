#!/usr/bin/env bash
# Runs the check, and writes the job summary and the outputs. It succeeds whatever the verdict, so
# that the cache is saved.
set -euo pipefail

# A restore that failed may have left half a snapshot.
workspaces=$FIXRUNNER_HOME/workspaces
if [[ -z $RESTORED_KEY && -e $workspaces ]]; then
  chmod -R u+rwX "$workspaces"
  rm -rf "$workspaces"
fi
# These are set by GitHub's runner images.
if [[ -n ${ImageVersion:-} ]]; then
  export FIXRUNNER_MACHINE_IMAGE=${FIXRUNNER_MACHINE_IMAGE:-${ImageOS:-}-$ImageVersion}
fi

reports=$(mktemp -d "$RUNNER_TEMP/fixrunner-report.XXXXXX")
flags=("--base=$CHECK_BASE" "--markdown=$reports/check.md"
  ${CHECK_HUNKS:+"--hunks=$CHECK_HUNKS"} ${CHECK_TEST:+"--test=$CHECK_TEST"}
  ${CHECK_INSTALL:+"--install=$CHECK_INSTALL"} ${CHECK_DIRECTORY:+"--directory=$CHECK_DIRECTORY"})
case ${CHECK_REQUIRE_PROOF,,} in
  true) flags+=(--require-proof) ;;
  false | "") ;;
  *) echo "::error title=fixrunner::The input \`require-proof\` takes true or false" && exit 2 ;;
esac
while read -r argument; do flags+=(${argument:+"$argument"}); done <<<"$CHECK_ARGS"

code=0
fixrunner check "${flags[@]}" || code=$?

if [[ ! -s $reports/check.md ]]; then
  echo "**fixrunner gave no verdict**, and exited with $code. The step's log has the cause." >"$reports/check.md"
fi
cat "$reports/check.md" >>"$GITHUB_STEP_SUMMARY"
printf '%s\n' "exit-code=$code" "markdown=$reports/check.md" >>"$GITHUB_OUTPUT"
# The data folder is this step's own, so its only run is this one.
run=$(fixrunner runs --json | jq --raw-output '.runs[0].id // empty') || true
if [[ -n $run ]]; then
  fixrunner show "$run" --json >"$reports/check.json"
  printf '%s\n' "json=$reports/check.json" \
    "verdict=$(jq --raw-output '.verdict // empty' "$reports/check.json")" >>"$GITHUB_OUTPUT"
fi
