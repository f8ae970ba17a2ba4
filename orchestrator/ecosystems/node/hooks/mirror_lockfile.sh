#!/bin/sh
# Usage: point LOCKFILE PUBLIC | restore LOCKFILE
# A lockfile may name each package by its address at a public registry, which the extended regular
# expression PUBLIC matches. For the length of an install, this points those at the machine's mirror.
set -e
lockfile=$2
kept=$HOME/.original-lockfile
if [ "$1" = restore ]; then
  if [ -e "$kept" ]; then cat "$kept" >"$lockfile" && rm "$kept"; fi
  exit
fi
mirror=$(
  cd "$HOME"
  {
    if [ "$lockfile" = yarn.lock ] && [ -e .yarnrc ]; then sed -n 's/^"registry" "\(.*\)"$/\1/p' .yarnrc; fi
    npm config get registry
  } | sed 's|/*$|/|' | grep -Ev "^$3" | sed 's/[&|\\]/\\&/g; q'
)
if [ -n "$mirror" ]; then
  cp "$lockfile" "$kept"
  sed -E "s,$3,\n,g; s|\n|$mirror|g" "$kept" >"$lockfile"
fi
