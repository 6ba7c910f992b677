#!/bin/sh
# Usage: make-venv.sh DIR. Makes a virtual environment with $PYTHON, unless a whole one is there.
set -eu
[ -x "$1/bin/pip" ] && exit 0
python=${PYTHON:-python3}

# The pinned versions exist for these alone.
"$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || {
    echo "casecast needs Python 3.11 to 3.14. Name one, as in: make demo PYTHON=python3.13" >&2
    exit 1
}
if [ "$(uname -sm)" = "Darwin x86_64" ]; then
    echo "PyTorch has no build for an Intel Mac. Use Docker Compose, as docs/operations.md describes." >&2
    exit 1
fi
"$python" -m venv "$1"
