# shellcheck shell=sh
# Makes the working directory a git repository with one commit. $1 is a folder with `files`, the
# source's paths with a NUL after each, and `ignored`, a list of patterns.
set -e
rm -rf .git
git -c init.defaultBranch=main init --quiet --template=
git config user.name fixrunner
git config user.email fixrunner@localhost
git update-index --add --remove -z --stdin <"$1/files"
git commit --quiet --allow-empty --message 'The repository as it was given'
# What the install left is no change either.
mkdir .git/info
cp "$1/ignored" .git/info/exclude
git ls-files --others --directory --exclude-standard | sed 's|^|/|' >"$1/installed"
cat "$1/installed" >>.git/info/exclude
