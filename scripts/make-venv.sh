#!/bin/sh
# Usage: make-venv.sh DIR. Makes a virtual environment with $PYTHON, unless a whole one is there.
set -eu
[ -x "$1/bin/pip" ] && exit 0
python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "casecast needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.11" >&2
    exit 1
}
"$python" -m venv "$1"
