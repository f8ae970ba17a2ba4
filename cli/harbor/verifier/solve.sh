#!/bin/sh
cd /testbed && git apply --whitespace=nowarn /solution/fix.diff
