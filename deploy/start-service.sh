#!/usr/bin/env bash
# start-service executor|orchestrator|gateway: starts a service of compose.yaml with its tokens.
set -euo pipefail

# use_token SETTING FOLDER: unless the setting is given, takes it from the folder, which the two
# services that need it share. The first of them to start makes it.
use_token() {
  [[ -z ${!1:-} ]] || return 0
  local file=$2/token
  {
    flock 8
    if [[ ! -s $file ]]; then
      od -An -N24 -tx1 -w24 /dev/urandom | tr -d ' ' >"$file"
      echo "Made a token, which is printed only this once: $1=$(<"$file")"
    fi
  } 8<"$2"
  export "$1=$(<"$file")"
}

# Executors share a volume but not their workspaces, so each holds the first folder that is free.
claim_workspaces() {
  local number
  for ((number = 1; ; ++number)); do
    export WORKSPACE_ROOT=$FIXRUNNER_HOME/workspaces-$number
    exec 9>"$WORKSPACE_ROOT.claim"
    flock --nonblock 9 && return
  done
}

[[ $1 == executor ]] || use_token ACCESS_TOKEN /tokens/access
[[ $1 == gateway ]] || use_token EXECUTOR_TOKEN /tokens/executor
[[ $1 != executor ]] || claim_workspaces
exec "fixrunner-$1"
