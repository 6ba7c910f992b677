#!/bin/sh
# Usage: pin-versions.sh DIR. Prints the versions in the virtual environment DIR as a constraints file.
set -eu
echo "# The versions that the tests ran with. \`make constraints\` writes this file."
# A local label, as in 2.13.0+cpu, would tie the pin to one index. On a Mac, xgboost-cpu is called xgboost.
"$1/bin/pip" list --format=freeze --exclude casecast --exclude pip --exclude setuptools |
    sed -e 's/+.*//' -e '/^xgboost-cpu==/{p;s/-cpu//;}'
