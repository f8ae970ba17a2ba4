#!/bin/sh
# Usage: PROGRAM FITTING PACKAGE...
# Installs a package manager in HOME, unless the version of PROGRAM matches the extended regular
# expression FITTING. It takes the first PACKAGE that the registry has.
program=$1
fitting=$2
shift 2
# Away from the project, whose settings would have a manager refuse to run, or fetch another.
cd "$HOME" || exit
COREPACK_ENABLE_NETWORK=0 "$program" --version 2>/dev/null | grep -Eq "$fitting" && exit
unset npm_config_before
for package; do
  echo "Fetching $package"
  npm install --global --force --loglevel=error --ignore-scripts=false \
    --allow-scripts="${package%@*}" "$package" && exit
done
exit 1
