#!/bin/sh
# The system's Python, where there is one, is not that of the project's packages.
python=/usr/bin/python3
[ -x "$python" ] || python=python3
exec "$python" -I /tests/grade.py /logs/verifier/reward.txt
