#!/bin/sh
# Stands in for `node`, as bin/node beside the hooks. See node_options.hook.cjs.
folder=${0%/*}
preload=${folder%/*}/node_preload.cjs
case $NODE_OPTIONS in
  *"$preload"*) ;;
  *) export NODE_OPTIONS="--require \"$preload\" $NODE_OPTIONS" ;;
esac
rest=:$PATH
while [ "${rest#*":$folder:"}" != "$rest" ]; do
  rest=${rest%%":$folder:"*}:${rest#*":$folder:"}
done
PATH=${rest#:}
exec node "$@"
