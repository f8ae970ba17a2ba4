# shellcheck shell=bash
# Throwaway Debian systems, in which the checks install and run things. It all needs root.

ARCHIVES=$PWD/build/tools/roots

# bootstrap NAME SUITE [FLAG...]: makes $ARCHIVES/NAME.tar, a minimal system, unless it is there.
# It trusts the certificates that were added to this machine, and keeps to this machine's rule for
# the age of package lists, as a package mirror may need both.
bootstrap() {
  local archive=$ARCHIVES/$1.tar added=/usr/local/share/ca-certificates
  [[ -f $archive ]] && return
  echo "Bootstrapping Debian $2 into $archive"
  mmdebstrap --quiet --variant=minbase --format=tar --dpkgopt=force-unsafe-io \
    --aptopt="$(apt-config dump Acquire::Check-Valid-Until) // as on the machine" \
    --setup-hook="mkdir -p \"\$1$added\"" --setup-hook="sync-in $added $added" \
    "${@:3}" "$2" "$archive.part"
  mv "$archive.part" "$archive"
}

# make_scratch NAME: sets $scratch to a new folder, and $cgroup to a name for cgroups. Both go at exit.
make_scratch() {
  scratch=$(mktemp -d "/var/tmp/fixrunner-$1-XXXXXX")
  cgroup=$(basename "$scratch")
  trap clear_scratch EXIT
}

clear_scratch() {
  find /sys/fs/cgroup -depth -type d -path "*/$cgroup*" -delete 2>/dev/null || true
  rm -rf --one-file-system "$scratch"
}

# unpack NAME FOLDER
unpack() {
  mkdir -m 755 "$2"
  tar --extract --numeric-owner --file "$ARCHIVES/$1.tar" --directory "$2"
  cp --remove-destination /etc/resolv.conf "$2/etc/"
}

# isolated FUNCTION [ARG...]: its mounts are its own, and its processes end with it.
isolated() {
  unshare --mount --pid --ipc --uts --fork --kill-child --mount-proc \
    bash -euo pipefail -c "$(declare -f); \"\$@\"" - "$@"
}

# enter FOLDER COMMAND...: runs it with no file or variable of this machine's in sight. A chroot
# would not do, since the kernel gives no user namespace inside one.
enter() {
  # shellcheck disable=SC2016
  unshare --mount bash -euc '
    mount --rbind "$1" "$1" && cd "$1"
    mount -t proc proc proc
    mount -t devpts -o newinstance,ptmxmode=0666 devpts dev/pts
    pivot_root . mnt && /bin/umount --lazy /mnt
    exec /usr/bin/env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
      LANG=C.UTF-8 "${@:2}"
  ' - "$@"
}

# with_own_network FUNCTION ROOT [ARG...]: calls it in a new network, for which ROOT gets a /sys.
# slirp4netns makes the outward connections as any program would, so this machine needs no
# interface, route or rule for them.
with_own_network() {
  local network=$2.network
  touch "$network"
  unshare --net="$network" true
  read -r -n 1 < <(slirp4netns --configure --mtu 65520 --disable-host-loopback --ready-fd 3 \
    --netns-type path "$network" tap0 3>&1 >/dev/null 2>&1)
  nsenter --net="$network" mount -t sysfs -o ro sysfs "$2/sys"
  nsenter --net="$network" bash -euo pipefail -c "$(declare -f); \"\$@\"" - "$@"
}

# Debian 12. It keeps to this machine's C library, if Debian has that version, since with other
# headers nothing in this machine's compiler cache would fit.
bootstrap_debian() {
  local pin
  pin="Package: src:glibc\nPin: version $(dpkg-query -W -f '${Version}' libc-bin)\nPin-Priority: 990"
  bootstrap debian bookworm --setup-hook="printf '$pin\n' >\"\$1/etc/apt/preferences.d/glibc\""
}
