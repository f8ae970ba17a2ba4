# shellcheck shell=bash

# expect WHAT WANTED FOUND: ends the check unless the two are equal.
expect() {
  if [[ $3 != "$2" ]]; then
    printf 'FAILED: %s\n  wanted: %s\n  found:  %s\n' "$1" "$2" "$3" >&2
    exit 1
  fi
  echo "ok: $1"
}

# await WHAT COMMAND...: repeats it until it succeeds, and gives up after three minutes.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "FAILED: gave up waiting for $1" >&2
      "${@:2}"
      exit 1
    fi
    sleep 1
  done
}
