#!/bin/sh
# Usage: pnpm|pnpm-yaml|yarn|bun DATE
# These managers take no date, only the least age that a release must have.
set -e
case $1 in
  pnpm) file=.config/pnpm/rc line=minimum-release-age= unit=60000 ;;
  pnpm-yaml) file=.config/pnpm/config.yaml line='minimumReleaseAge: ' unit=60000 ;;
  yarn) file=.yarnrc.yml line='npmMinimalAgeGate: ' unit=60000 ;;
  bun) file=.bunfig.toml line='install.minimumReleaseAge = ' unit=1000 ;;
esac
age=$(node -p "String(Math.max(0, Math.ceil((Date.now() - Date.parse(process.argv[1])) / $unit)))" "$2")
mkdir -p "$(dirname "$HOME/$file")"
echo "$line$age" >>"$HOME/$file"
