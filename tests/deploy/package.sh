#!/usr/bin/env bash
# package.sh DEB: installs it in a throwaway Debian that has nothing else, and uses it there.
set -euo pipefail
source tests/deploy/roots.sh

bootstrap_debian
make_scratch package
unpack debian "$scratch/root"
install -D -m 644 -t "$scratch/root/check" "$1" tests/deploy/{expect,rest,user,package_inside}.sh
isolated enter "$scratch/root" bash /check/package_inside.sh
echo "The package works."
