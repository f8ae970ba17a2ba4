#!/usr/bin/env bash
# make.sh BUILD: packs the built product with bubblewrap, the loader and every library that they
# load, as BUILD/fixrunner-linux-ARCH.tar.gz and its checksum. start.cc says how it runs.
set -euo pipefail
umask 022
build=$(realpath "$1")
archive=fixrunner-linux-$(uname -m).tar.gz
scratch=$(mktemp -d "$build/archive.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

if [[ $(/usr/bin/bwrap --help) != *--overlay-src* ]]; then
  echo "The archive needs bubblewrap 0.11 or later, for overlays. Upgrade it with apt." >&2
  exit 1
fi
cmake --install "$build" --strip --prefix "$scratch/fixrunner" >/dev/null
cd "$scratch/fixrunner"
cp /usr/bin/bwrap libexec/
programs=(bin/* libexec/bwrap)
loaded=$(ldd "${programs[@]}")
mapfile -t libraries < <(grep -oP '=> \K/\S+' <<<"$loaded" | sort -u)
mkdir -p lib/loaders
cp --dereference "${libraries[@]}" lib/
cp --dereference "$(grep -m 1 -oP '^\t\K/\S+' <<<"$loaded")" bin/.fixrunner-loader
cp "$build/fixrunner-start" "$scratch/start"
for program in "${programs[@]}"; do
  mv "$program" lib/
  ln "$scratch/start" "$program"
  ln -s ../../bin/.fixrunner-loader "lib/loaders/${program#*/}"
done

# dpkg knows a library by only one of /lib and /usr/lib.
licences=share/doc/fixrunner/licences
mapfile -t packages < <(dpkg-query --search /usr/bin/bwrap "${libraries[@]/#*\/lib\//*/lib/}" |
  cut -d : -f 1 | sort -u)
for package in "${packages[@]}"; do
  install -D -m 644 "/usr/share/doc/$package/copyright" "$licences/$package/copyright"
done
cp -r /usr/share/common-licenses "$licences/"
{
  echo "lib holds unchanged files of these Debian packages, each listed with its source."
  echo "Get one with \`apt-get source SOURCE=VERSION\`, or from Debian's snapshot archive."
  dpkg-query --show --showformat '${Package} ${source:Package}=${source:Version}\n' "${packages[@]}"
} >"$licences/SOURCES"

cd "$scratch"
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX \
  --file "$archive" fixrunner
sha256sum "$archive" >"$archive.sha256"
mv "$archive" "$archive.sha256" "$build/"
echo "Made $1/$archive"
