#!/bin/sh
# Usage: install-torch.sh DIR. Installs PyTorch's CPU build into the virtual environment DIR.
# It looks in pip's own sources, and then in PyTorch's index. On Linux, PyPI has only the CUDA build.
# TORCH_INDEX names an index to use instead of both; TORCH_INDEX=none keeps to pip's own sources.
set -eu
pip=$1/bin/pip
version=$(sed -n 's/^torch==//p' "$(dirname "$0")/../constraints.txt")
cpu_index=https://download.pytorch.org/whl/cpu

offers_cpu_build() {
    # A firewall may never answer, so the wait is short.
    "$pip" index versions torch --retries 1 --timeout 10 "$@" 2>/dev/null | grep -qF " $version+cpu"
}

install() {
    echo "Installing PyTorch."
    "$pip" install --quiet --no-deps "$@"
}

if "$pip" list --format=freeze | sed 's/+.*//' | grep -qxF "torch==$version"; then
    exit 0
elif [ "${TORCH_INDEX:-none}" != none ]; then
    install --index-url "$TORCH_INDEX" "torch==$version"
elif [ "$(uname -s)" != Linux ]; then
    exit 0
elif offers_cpu_build; then
    install "torch==$version+cpu"
elif [ "${TORCH_INDEX:-}" != none ] && offers_cpu_build --index-url "$cpu_index" &&
    # The index links to files on another host, which a firewall may bar although the index answers.
    install --retries 1 --index-url "$cpu_index" "torch==$version+cpu" 2>/dev/null; then
    exit 0
else
    cat >&2 <<END
No CPU build of PyTorch $version could be reached, so pip will take the usual build from its own sources.
That one works, but it brings CUDA: about 3 GB to download and 5 GB on disk.
To avoid that, stop now and set TORCH_INDEX to a mirror of $cpu_index.
END
fi
