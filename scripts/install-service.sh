#!/bin/sh
# Usage: install-service.sh DIR PIP_ARGUMENT...
# Installs casecast into the virtual environment DIR at the tested versions, as in: install-service.sh .venv ".[dask]"
set -eu
scripts=$(dirname "$0")
constraints=$scripts/../constraints.txt
venv=$1
shift

"$scripts/make-venv.sh" "$venv"
if [ -n "${TORCH_INDEX:-}" ]; then
    "$venv/bin/pip" install --quiet --no-deps --constraint "$constraints" --index-url "$TORCH_INDEX" torch
elif [ "$(uname -s)" = Linux ] && ! "$venv/bin/pip" show --quiet torch 2>/dev/null; then
    echo "If pip finds no CPU build of PyTorch, it takes the CUDA build, which works but is several GB."
    echo "To avoid that, set TORCH_INDEX to the CPU index that PyTorch's install page gives."
fi
echo "Installing casecast into $venv. The first time takes a few minutes."
"$venv/bin/pip" install --quiet --constraint "$constraints" "$@"
