#!/bin/sh
# Usage: install-airflow.sh DIR. Installs Airflow into a virtual environment of its own.
set -eu
scripts=$(dirname "$0")
"$scripts/make-venv.sh" "$1"
echo "Installing Airflow into $1."
"$1/bin/pip" install --quiet --constraint "$scripts/../constraints-airflow.txt" "apache-airflow[postgres]"
