#!/bin/sh
# Runs a Maven command so that it fetches all that it will need, though no test runs and the sources
# may not compile. It leaves no classes behind.
# Usage: maven_rehearsal.sh required|optional MVN ARGUMENT...

need=$1
shift
notes=$(mktemp -d) || exit
find . -name pom.xml ! -path '*/target/*' ! -path '*/src/*/resources/*' |
  sed 's/pom\.xml$/target/' >"$notes/targets"

# Surefire fetches its provider only where it finds a class. This is the class file of
# `public abstract class fixrunner.Nothing {}`.
while read -r target; do
  [ -e "$target" ] || echo "$target" >>"$notes/made"
  echo "$target/test-classes/fixrunner" >>"$notes/made"
  mkdir -p "$target/test-classes/fixrunner"
  {
    printf '\312\376\272\276\0\0\0\61\0\5\7\0\2\1\0\21fixrunner/Nothing'
    printf '\7\0\4\1\0\20java/lang/Object\4\41\0\1\0\3\0\0\0\0\0\0\0\0'
  } >"$target/test-classes/fixrunner/Nothing.class"
done <"$notes/targets"

rehearse() {
  "$@" --batch-mode --fail-never -Dtest=fixrunner.Nothing -Dit.test=fixrunner.Nothing \
    -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false \
    -Dit.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false \
    -Dmaven.compiler.failOnError=false -Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer=warn 2>&1
}

rehearse "$@" | tee "$notes/log"
unfetched='Could not (transfer|find) artifact|Could not resolve dependencies|could not be resolved'
if grep -E 'ERROR.* Failed to execute goal' "$notes/log" | grep -Evq "$unfetched"; then
  # A plugin that the sources do not satisfy stopped a module on its way to Surefire. Outside
  # the lifecycle, modules do not find each other, and those errors would only mislead.
  rehearse "$1" -Dmaven.main.skip compiler:compile compiler:testCompile surefire:test >/dev/null
fi

# Where some modules have all that they need, their tests are still worth running.
status=0
if [ "$need" = required ] && ! grep -Eq 'T E S T S|Tests run: ' "$notes/log"; then
  grep -E -m 1 "ERROR.*($unfetched)" "$notes/log" >&2 && status=1
fi
[ -e "$notes/made" ] && while read -r made; do rm -rf "$made"; done <"$notes/made"
rm -rf "$notes"
exit "$status"
