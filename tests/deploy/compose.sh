#!/usr/bin/env bash
# compose.sh CCACHE_FOLDER: runs deploy/compose.yaml in a Docker engine of its own. The engine, its
# networks and its firewall rules are in a throwaway Debian, and nothing of them stays.
set -euo pipefail
source tests/deploy/roots.sh

# in_engine_root ROOT COMMAND...
in_engine_root() {
  mount --rbind /sys/fs/cgroup "$1/sys/fs/cgroup"
  enter "$@"
}

# fill ROOT CCACHE_FOLDER: what a clone would have, and the makings of two images.
fill() {
  install -D -t "$1/usr/local/bin" build/tools/bin/grpcurl
  mkdir -p "$1/check/source"
  git -c safe.directory="$PWD" ls-files -z --cached --others --exclude-standard |
    tar --create --null --ignore-failed-read --files-from - | tar --extract -C "$1/check/source"
  cp "$ARCHIVES/debian.tar" "$1/check/base.tar"
  # A compiler may be writing to it, for which tar exits with 1.
  tar --create --file "$1/check/ccache.tar" --directory "$2" . || (($? == 1))
}

bootstrap_debian
bootstrap docker trixie \
  --include=docker.io,docker-cli,docker-compose,docker-buildx,dnsmasq-base,curl,jq
make_scratch compose
unpack docker "$scratch/root"
fill "$scratch/root" "$1"
isolated with_own_network in_engine_root "$scratch/root" \
  bash /check/source/tests/deploy/compose_inside.sh "$cgroup"
echo "The compose file works."
