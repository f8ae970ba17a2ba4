# shellcheck shell=bash source-path=SCRIPTDIR
# The part of package.sh that runs in the throwaway Debian.
set -euo pipefail
cd /check
source expect.sh
source rest.sh
source user.sh

echo "Installing the package and its dependencies"
apt-get update -qq
apt_install ./fixrunner_*.deb
useradd --create-home user

# Before anything else is installed, which could hide a missing dependency.
as_user fixrunner doctor
as_user fixrunner fix --fixture invoice-calculator-bug --json >run.json || true
apt_install curl jq
expect "an ordinary user repairs a fixture" "fixed in sandbox" "$(outcome <run.json)"

serve_as_user
expect "the history has that run" fixed "$(rest /api/runs | jq -r '.runs[].verdict')"
expect_ui_and_interpreters

dpkg --purge fixrunner >/dev/null
expect "removing it leaves nothing in the system" "" "$(find /usr /etc -name '*fixrunner*')"
