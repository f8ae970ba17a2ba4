#!/bin/sh
# Usage: point LOCKFILE | restore LOCKFILE
# A lockfile may name each package by its address at a public registry: one that npm or Yarn uses
# when it has no settings. For the length of an install, this points those at the machine's mirror.
set -e
lockfile=$2
kept=$HOME/.original-lockfile
if [ "$1" = restore ]; then
  if [ -e "$kept" ]; then cat "$kept" >"$lockfile" && rm "$kept"; fi
  exit
fi
blank=$(mktemp -d)
trap 'rm -rf "$blank"' EXIT
unconfigured() {
  (cd / && env -i PATH="$PATH" HOME="$blank" PREFIX="$blank" COREPACK_ENABLE_NETWORK=0 "$@") \
    2>/dev/null || true
}
hosts=$(
  {
    unconfigured npm config get registry --globalconfig "$blank/none"
    if [ "$lockfile" = yarn.lock ]; then unconfigured yarn config get registry; fi
  } | sed -En 's,^https?://([a-z0-9.-]+)/?$,\1,p' | sed 's/\./\\./g' | paste -sd '|' -
)
if [ -z "$hosts" ]; then exit; fi
public="https?://($hosts)/"
mirror=$(
  cd "$HOME"
  {
    if [ "$lockfile" = yarn.lock ] && [ -e .yarnrc ]; then sed -n 's/^"registry" "\(.*\)"$/\1/p' .yarnrc; fi
    npm config get registry
  } | sed 's|/*$|/|' | grep -Ev "^$public" | sed 's/[&|\\]/\\&/g; q'
)
if [ -n "$mirror" ]; then
  cp "$lockfile" "$kept"
  sed -E "s,$public,\n,g; s|\n|$mirror|g" "$kept" >"$lockfile"
fi
