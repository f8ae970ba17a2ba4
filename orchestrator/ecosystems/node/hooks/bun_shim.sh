#!/bin/sh
# Stands in for `bun`, in HOME. Bun loads no hooks, so bun_test.cjs runs `bun test` for them.
bun=$HOME/.local/lib/node_modules/bun/bin/bun.exe
[ -x "$bun" ] || bun=$(PATH=$(printf %s "$PATH" | sed "s|${0%/*}:||g") command -v bun) || {
  echo "bun: not found" >&2
  exit 127
}
case "$1 $NODE_OPTIONS" in
  "test "*node_preload.cjs*)
    if command -v node >/dev/null; then exec node '@RUNNER@' "$bun" "$@"; fi
    ;;
esac
exec "$bun" "$@"
