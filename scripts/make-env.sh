#!/bin/sh
# Usage: make-env.sh WORKSPACE [TORCH_INDEX]. Writes the .env of docker-compose.yml, with new random secrets.
set -eu
[ $# = 1 ] || [ $# = 2 ] || { echo "Usage: $0 WORKSPACE [TORCH_INDEX]" >&2; exit 2; }
[ ! -e .env ] || { echo ".env exists. The database depends on its secrets, so it is left as it is." >&2; exit 1; }

secret() { head -c 32 /dev/urandom | base64 | tr '+/' '-_'; }

mkdir -p "$1"
owner=$(id -u)
if [ "$owner" = 0 ]; then
    owner=50000
    echo "The containers do not run as root. Give them the workspace with: chown -R $owner '$1'"
fi
umask 077
cat > .env <<END
WORKSPACE='$(cd "$1" && pwd)'
WORKSPACE_UID=$owner
POSTGRES_PASSWORD=$(secret | tr -d =)
AIRFLOW_FERNET_KEY=$(secret)
AIRFLOW_JWT_SECRET=$(secret)$(secret)
AIRFLOW_API_SECRET=$(secret)
# The mail server's login and any source's key go here too, in single quotes.
# CASECAST_SMTP_USER=''
# CASECAST_SMTP_PASSWORD=''
# CASECAST_OAUTH_SECRET=''
# Extras for the image beside dask, such as 'chronos,prophet'.
EXTRAS=''
# Mirrors, where the build cannot reach PyPI or PyTorch's CPU index.
PIP_INDEX_URL=''
TORCH_INDEX='${2:-}'
# With this line, Dask starts and is upgraded together with the other services.
# COMPOSE_PROFILES=dask
END
echo "Wrote .env."
