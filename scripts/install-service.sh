#!/bin/sh
# Usage: install-service.sh DIR PIP_ARGUMENT...
# Installs casecast into the virtual environment DIR at the tested versions, as in: install-service.sh .venv ".[dask]"
set -eu
scripts=$(dirname "$0")
venv=$1
shift

"$scripts/make-venv.sh" "$venv"
"$scripts/install-torch.sh" "$venv"
echo "Installing casecast into $venv. The first time takes a few minutes."
"$venv/bin/pip" install --quiet --constraint "$scripts/../constraints.txt" "$@"
