#!/usr/bin/env bash
# wheels.sh FOLDER: installs its wheels into a new environment, and uses them outside the checkout.
set -euo pipefail
source tests/deploy/expect.sh

wheels=$(realpath "$1")
mypy=$(realpath build/tools/venv/bin/mypy)
scratch=$(mktemp -d /var/tmp/fixrunner-wheels.XXXXXX)
trap 'chmod -R u+rwX "$scratch" && rm -rf "$scratch"' EXIT
cp clients/python/example.py "$scratch"
cd "$scratch"
python3 -m venv "my venv"
bin="$scratch/my venv/bin"
"$bin/pip" install --quiet --disable-pip-version-check --no-index "$wheels"/*.whl
export FIXRUNNER_HOME=$scratch/home

expect "the example scores its patches, with no fixrunner on PATH" \
  "1.0 fixed 0.0 not_fixed 0.0 regressed 0.0 patch_rejected" "$("$bin/python" example.py | xargs)"
expect "its types are found" "" "$("$mypy" --strict --python-executable "$bin/python" \
  --no-error-summary example.py)"
export PATH=$bin:$PATH
expect "the program is of the client's version" \
  "fixrunner $(python -c 'import importlib.metadata as m; print(m.version("fixrunner"))')" \
  "$(fixrunner --version)"
expect "its bubblewrap gives overlays" 1 "$(fixrunner doctor | grep -cE 'forks +overlays$')"

mkdir project
echo 'def test_it(): pass' >project/test_it.py
echo pytest >project/requirements.txt
expect "its uv installs a project" "already_passing sandbox" "$(fixrunner fix project --json |
  python -c 'import json, sys; run = json.load(sys.stdin); print(run["verdict"], run["isolation"])')"
echo "The wheels work."
