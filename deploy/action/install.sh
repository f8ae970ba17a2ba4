#!/usr/bin/env bash
# Installs the archive, puts it on PATH for the steps to come, and turns on user namespaces.
set -euo pipefail

fail() {
  echo "::error title=fixrunner::$1"
  exit 2
}

# obtain URL_OR_PATH FILE
obtain() {
  if [[ $1 != http://* && $1 != https://* ]]; then
    cp -- "$1" "$2"
  else
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  fi
}

[[ $RUNNER_OS == Linux ]] || fail "fixrunner runs on Linux only"
if [[ -z $ARCHIVE ]]; then
  [[ -n $ACTION_REPOSITORY ]] || fail "A local copy of the action has no release: set the input \`archive\`"
  # A commit, a branch or a tag such as v1 stands for the release whose version it has.
  [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]] ||
    ACTION_REF=v$(grep -oP '^project\(fixrunner VERSION \K\S+' "$GITHUB_ACTION_PATH/CMakeLists.txt")
  ARCHIVE=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/fixrunner-linux-$(uname -m).tar.gz
fi

# Snapshots are found again only if this path is the same in each job.
folder=$RUNNER_TEMP/fixrunner
[[ ! -e $folder ]] || { chmod -R u+rwX "$folder" && rm -rf "$folder"; }
mkdir -p "$folder"
obtain "$ARCHIVE" "$folder/archive" || fail "Cannot get $ARCHIVE"
if [[ -z $SHA256 ]]; then
  obtain "$ARCHIVE.sha256" "$folder/sha256" || fail "Cannot get $ARCHIVE.sha256: set the input \`sha256\`"
  SHA256=$(head -c 64 "$folder/sha256")
fi
found=$(sha256sum <"$folder/archive" | head -c 64)
[[ $found == "${SHA256,,}" ]] || fail "$ARCHIVE has the wrong checksum, $found"
tar --extract --gzip --file "$folder/archive" --directory "$folder" --strip-components 1
rm "$folder/archive"

restriction=kernel.apparmor_restrict_unprivileged_userns
if [[ $(sysctl -n $restriction 2>/dev/null) == 1 ]]; then
  sudo -n sysctl -w $restriction=0 ||
    echo "::warning title=fixrunner::Cannot set $restriction=0, so there may be no sandbox"
fi

echo "$folder/bin" >>"$GITHUB_PATH"
{
  echo "home=$folder/data"
  echo "cache-prefix=fixrunner-${found:0:12}-${ImageOS:-linux}-$GITHUB_JOB-"
} >>"$GITHUB_OUTPUT"
