#!/usr/bin/env bash
# wheel.sh ARCHIVE FOLDER PYTHON: repacks what make.sh made as the fixrunner_bin wheel, in FOLDER.
# PYTHON must have the `wheel` package.
set -euo pipefail
umask 022
scratch=$(mktemp -d "$2/wheel.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
package=$scratch/fixrunner_bin
mkdir "$package"
tar --extract --file "$1" --directory "$package" --strip-components 1 --no-same-owner
cp "$(dirname "$0")/fixrunner_bin.py" "$package/__init__.py"

# A wheel holds no links. start.cc knows of these copies.
for link in "$package"/lib/loaders/*; do
  cp --dereference "$link" "$package/bin/${link##*/}.ld"
done
rm -r "$package/lib/loaders" "$package/bin/.fixrunner-loader"
# Other links to files are packed as copies.
if find "$package" -type l ! -xtype f | grep .; then
  echo "A wheel cannot hold these links." >&2
  exit 1
fi

# Our programs bring their own C library. Those from other wheels, such as uv, use the machine's.
glibc=$({
  echo 17
  find "$package" -path '*.dist-info/WHEEL' -exec grep -m 1 -hoP 'manylinux_2_\K\d+' {} +
} | sort -n | tail -n 1)
version=$("$package/bin/fixrunner" --version | cut -d ' ' -f 2)
info=$scratch/fixrunner_bin-$version.dist-info
mkdir "$info"
cat >"$info/METADATA" <<END
Metadata-Version: 2.1
Name: fixrunner-bin
Version: $version
Summary: fixrunner's programs, with the libraries that they load.
Requires-Python: >=3.10
END
cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Generator: fixrunner
Root-Is-Purelib: false
Tag: py3-none-manylinux_2_${glibc}_$(uname -m)
END
printf '[console_scripts]\nfixrunner = fixrunner_bin:main\n' >"$info/entry_points.txt"
"$3" -m wheel pack "$scratch" --dest-dir "$2"
