# shellcheck shell=bash source-path=SCRIPTDIR
# The part of archive.sh that runs in a throwaway Debian, whose suite is the argument.
set -euo pipefail
cd /check/tests/deploy
source expect.sh
source rest.sh
source user.sh

# doctor_says WHAT PATTERN
doctor_says() {
  local findings
  findings=$(as_user fixrunner doctor) || true
  expect "doctor $1" "$2" "$(grep -m 1 -oF "$2" <<<"$findings" || echo "$findings")"
}

echo "Unpacking the archive on $1, with $(getconf GNU_LIBC_VERSION)"
useradd --create-home user
(cd /release && sha256sum --check ./*.sha256)
as_user mkdir "my tools"
as_user tar --extract --file /release/*.tar.gz --directory "my tools"
ln -s "/home/user/my tools/fixrunner/bin/fixrunner" /usr/local/bin/
expect "the system has none of our libraries" "" \
  "$(find /usr /lib/ -name 'libgrpc*' -o -name 'libabsl*' -o -name 'libcurl*' -o -name bwrap)"
expect "the archive's bubblewrap gives overlays" 1 \
  "$(as_user fixrunner doctor | grep -cE 'forks +overlays$')"
doctor_says "misses git" "Install git"
doctor_says "misses Python" "needs Python 3.10"

apt-get update -qq
# With a module in nsswitch.conf that was built for this system's C library.
apt_install git python3 jq libnss-myhostname
as_user mkdir project
as_user bash -euc 'cd project && git init --quiet
  echo 1 >answer && git add . && git -c user.name=A -c user.email=a@localhost commit --quiet -m A
  echo 2 >answer'
as_user fixrunner check project --install "" --json \
  --test "sh -c 'git --version && ! env | grep ^LD_ && grep 2 answer'" >run.json || true
expect "a check runs the system's programs, with no variable of ours" "fixed in sandbox" \
  "$(outcome <run.json)"

if [[ $1 == bullseye ]]; then
  doctor_says "finds Python 3.9 too old" "needs Python 3.10"
  exit
fi

as_user fixrunner fix --fixture invoice-calculator-bug --json >run.json || true
expect "a fixture is repaired" "fixed in sandbox" "$(outcome <run.json)"
expect "with a Node.js that was fetched" true "$(jq '.toolchains[0].fetched' run.json)"

apt_install curl nodejs npm procps python3-pytest python3-yaml
serve_as_user
expect_ui_and_interpreters
expect "each service has its own name" "fixrunner fixrunner-execu fixrunner-gatew fixrunner-orche" \
  "$(pgrep --list-name '^fixrunner(-[ego].*)?$' | cut -d ' ' -f 2 | sort | xargs)"

useradd --create-home runner
runuser --user runner -- env --chdir /check RELEASE=/release \
  python3 -m pytest -p no:cacheprovider tests/deploy/test_recipes.py
