# shellcheck shell=bash source-path=SCRIPTDIR
# The part of package.sh that runs in the throwaway Debian.
set -euo pipefail
cd /check
source expect.sh
source rest.sh

apt_install() {
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

as_user() { runuser --user user -- env --chdir /home/user "$@"; }

echo "Installing the package and its dependencies"
apt-get update -qq
apt_install ./fixrunner_*.deb
useradd --create-home user

# Before anything else is installed, which could hide a missing dependency.
as_user fixrunner doctor
as_user fixrunner fix --fixture invoice-calculator-bug --json >run.json || true
apt_install curl jq
expect "an ordinary user repairs a fixture" "fixed in sandbox" "$(outcome <run.json)"

# The network is the machine's, where the usual ports may be taken.
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => {
  console.log(String(s.address().port)); s.close(); })')
GATEWAY=http://127.0.0.1:$port
as_user fixrunner serve --port "$port" --grpc-listen 127.0.0.1:0 --log-level warn &
await "the gateway" rest /ready
expect "the history has that run" fixed "$(rest /api/runs | jq -r '.runs[].verdict')"
expect_ui_and_interpreters

dpkg --purge fixrunner >/dev/null
expect "removing it leaves nothing in the system" "" "$(find /usr /etc -name '*fixrunner*')"
