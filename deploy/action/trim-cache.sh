#!/usr/bin/env bash
# Readies the snapshots for saving, and gives the output `key` if there are any. The key follows the
# installs and toolchains alone, so that a new commit does not cost a new cache.
set -euo pipefail
shopt -s nullglob

# This keeps them within SNAPSHOT_CACHE_MB, syncs them, and returns once the services have stopped.
fixrunner gc --older-than 7d
cd "$FIXRUNNER_HOME/workspaces"
# tar must read each file, and can restore an extended attribute only on a folder that it may write.
find . \( -type d -o -type f \) ! -readable -exec chmod u+rX {} \;
find . -type d ! -writable -exec chmod u+w {} +

lowest=()
for record in snapshots/*/record; do
  mapfile -d '' fields <"$record"
  parent=${fields[2]}
  [[ -n $parent ]] || lowest+=("$record")
done
((${#lowest[@]} == 0)) || echo "key=$PREFIX$(sha256sum <<<"${lowest[*]}" | head -c 16)" >>"$GITHUB_OUTPUT"
