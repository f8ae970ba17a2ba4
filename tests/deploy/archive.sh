#!/usr/bin/env bash
# archive.sh ARCHIVE: uses it in throwaway Debians whose C library is older and newer than its own,
# and runs the CI recipes with it in the newer one.
set -euo pipefail
source tests/deploy/roots.sh

make_scratch archive
for suite in bullseye trixie; do
  bootstrap "$suite" "$suite" --include=ca-certificates
  unpack "$suite" "$scratch/$suite"
  install -D -m 644 -t "$scratch/$suite/release" "$1" "$1.sha256"
  mkdir -m 755 "$scratch/$suite/check"
  tar --create --mode=a+rX action.yml CMakeLists.txt .github deploy tests/deploy tests/fakes |
    tar --extract --directory "$scratch/$suite/check"
  isolated enter "$scratch/$suite" bash /check/tests/deploy/archive_inside.sh "$suite"
done
echo "The archive works."
