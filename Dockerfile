# Airflow and casecast, each in its own environment. CI runs the same scripts outside Docker.
FROM python:3.11-slim-bookworm

WORKDIR /opt/source
COPY scripts/install-system.sh scripts/make-venv.sh scripts/install-airflow.sh scripts/
COPY constraints-airflow.txt ./
ARG PIP_INDEX_URL
ENV PIP_NO_CACHE_DIR=1
RUN scripts/install-system.sh && rm -rf /var/lib/apt/lists/*
RUN scripts/install-airflow.sh /opt/airflow-venv

ARG TORCH_INDEX
ARG EXTRAS
COPY . .
RUN scripts/install-service.sh /opt/casecast ".[dask${EXTRAS:+,$EXTRAS}]" \
    && ln -s /opt/casecast/bin/casecast /usr/local/bin/

# The user shares the id of the workspace's owner on the host.
# Without --no-log-init, a directory account's large id makes a layer of hundreds of GB.
ARG WORKSPACE_UID=50000
RUN useradd --no-log-init --create-home --uid "$WORKSPACE_UID" casecast \
    && install -d -o casecast /opt/airflow /workspace
USER casecast
WORKDIR /workspace
ENV PATH=/opt/airflow-venv/bin:$PATH \
    AIRFLOW_HOME=/opt/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/source/dags \
    CASECAST_COMMAND=/opt/casecast/bin/casecast \
    CASECAST_WORKSPACE=/workspace
CMD ["casecast", "--help"]
