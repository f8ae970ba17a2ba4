#!/bin/sh
# Stands in for `go`, ahead of it on the PATH. It adds go_test.sh to `go test` as its -exec, in front
# of any that the arguments or GOFLAGS give. A variable would be lost to a command that sets its own.

own=${0%/*}
go=$(IFS=: && set -f && for folder in $PATH; do
  [ "${folder%/}" != "$own" ] && [ -f "$folder/go" ] && [ -x "$folder/go" ] &&
    ! cmp -s "$0" "$folder/go" && echo "$folder/go" && break
done)
[ -n "$go" ] || { echo "go: not found" >&2 && exit 127; }
# A `go` that a test starts is left alone.
[ -n "$FIXRUNNER_GO_HOOKS" ] || exec "$go" "$@"
hook=$FIXRUNNER_GO_HOOKS/go_test.sh

case $1 in
  -C | --C) verb=$3 ;;
  -C=* | --C=*) verb=$2 ;;
  *) verb=$1 ;;
esac
case $verb in
  test | run | tool) flags=$("$go" env GOFLAGS) ;;
  *) exec "$go" "$@" ;;
esac
theirs=$(printf ' %s\n' "$flags" | sed -n -E \
  -e "s/.* '--?exec=([^']*)'.*/\\1/p; t" -e 's/.* "--?exec=([^"]*)".*/\1/p; t' \
  -e 's/.* --?exec=([^ ]*).*/\1/p')

# The programs that these start, such as gotestsum, find the real `go` first.
if [ "$verb" != test ]; then
  export FIXRUNNER_GO_FLAGS="$GOFLAGS" GOFLAGS="$flags \"-exec='$hook' $theirs\""
  exec "$go" "$@"
fi

state=flags
for argument; do
  shift
  case $state:$argument in
    value:*) theirs=$argument state=flags && continue ;;
    flags:-exec | flags:--exec) state=value && continue ;;
    flags:-exec=* | flags:--exec=*) theirs=${argument#*=} && continue ;;
    flags:-args | flags:--args | flags:--) state=rest ;;
  esac
  set -- "$@" "$argument"
done
# -C must stay the first flag, whether it comes before the verb or after it.
state=before
for argument; do
  shift
  case $state:$argument in
    before:test) state=after ;;
    after:-C | after:--C) state=folder ;;
    after:-C=* | after:--C=* | folder:*) state=after ;;
    after:*) set -- "$@" "-exec='$hook' $theirs" && state=added ;;
  esac
  set -- "$@" "$argument"
done
[ "$state" = added ] || set -- "$@" "-exec='$hook' $theirs"
exec "$go" "$@"
