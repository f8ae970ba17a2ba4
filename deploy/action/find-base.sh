#!/usr/bin/env bash
# Fetches the history that the event's change needs and no more, and gives its base as the output
# `commit`. BASE overrides the event.
set -euo pipefail

fail() {
  echo "::error title=fixrunner::$1"
  exit 2
}

event() { jq --raw-output "$1 // empty" "$GITHUB_EVENT_PATH"; }
commit_of() { git rev-parse --quiet --verify --end-of-options "$1^{commit}"; }
is_shallow() { [[ $(git rev-parse --is-shallow-repository) == true ]]; }

# fetch DEPTH REF...: a whole clone stays whole.
fetch() {
  local flags=(--quiet --no-tags --no-recurse-submodules)
  if is_shallow; then flags+=("--depth=$1"); fi
  git fetch "${flags[@]}" origin -- "${@:2}"
}

# resolve REF: prints its commit, fetched if need be.
resolve() { commit_of "$1" || commit_of "origin/$1" || { fetch 1 "$1" && commit_of FETCH_HEAD; }; }

# Whether a shallow clone lacks the parents of a commit that only one side has. A merge base that is
# found before that is mended may be too old.
is_cut_short() {
  is_shallow && grep -qxFf "$(git rev-parse --git-path shallow)" <(git rev-list "$head...$1")
}

head=$(commit_of HEAD) || fail "There is no repository here: run actions/checkout first"
# Unlike `git log`, this shows parents that have not been fetched.
mapfile -t parents < <(git cat-file commit "$head" | sed -n '/^$/q; s/^parent //p')
default_branch=$(event .repository.default_branch)

header=http.$GITHUB_SERVER_URL/.extraheader
if [[ -n $TOKEN ]] && ! git config "$header" >/dev/null; then
  login=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap 0)
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0="Authorization: basic $login"
fi
export GIT_TERMINAL_PROMPT=0

if [[ -z $BASE ]]; then
  case $GITHUB_EVENT_NAME in
    pull_request*)
      # The event's base may be older than the one that GitHub merged into.
      if [[ ${parents[1]:-} == "$(event .pull_request.head.sha)" ]]; then
        BASE=${parents[0]}
      else
        BASE=refs/heads/$(event .pull_request.base.ref)
      fi
      ;;
    merge_group) BASE=$(event .merge_group.base_sha) ;;
    push) BASE=$(event 'select(.created or .forced | not) | .before') ;;
  esac
fi
if [[ -z $BASE && -n $default_branch && $GITHUB_REF != "refs/heads/$default_branch" ]]; then
  BASE=refs/heads/$default_branch
fi
BASE=${BASE:-${parents[0]:-}}
[[ -n $BASE ]] || fail "This commit has no parent to compare it with"

tip=$(resolve "$BASE") || fail "Cannot fetch the base, $BASE"
depth=$(($(git rev-list --count --first-parent "$head") + 1))
while is_cut_short "$tip"; do
  fetch "$depth" "$head" "$tip" || fail "Cannot fetch the history: check out with \`fetch-depth: 0\`"
  ((depth < 1 << 24)) || break # The remote is shallow too.
  depth=$((depth * 8))
done
base=$(git merge-base "$head" "$tip") || fail "$BASE has no commit in common with the checkout"
echo "commit=$base" >>"$GITHUB_OUTPUT"
