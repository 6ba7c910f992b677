#!/bin/sh
# Usage: install-test-tools.sh DIR. Installs what the slow tests run against: Mailpit, Compose and the oldest DuckDB client.
set -eu
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$(pwd)/$1" --channel conda-forge mailpit docker-compose
else
    echo "micromamba is absent, so the tests look for mailpit and docker-compose on the PATH." >&2
fi
rm -rf "$1/duckdb-1.4"
"${PYTHON:-python3}" -m pip install --quiet --target "$1/duckdb-1.4" duckdb==1.4.2 pytz
