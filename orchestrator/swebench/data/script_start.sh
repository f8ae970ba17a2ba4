# shellcheck shell=bash
# The hidden tests are in place, and git would undo them and the controls.
git() { case " $* " in *" rev-parse "* | *" describe "* | *" ls-files "*) command git "$@" ;; esac }
# There is no network to wait for, and tox must let the hooks through.
export PIP_RETRIES=0 TOX_OVERRIDE='testenv.pass_env=*' TOX_TESTENV_PASSENV='*'
