# Run scripts/make-env.sh first. docs/operations.md has the steps.
name: casecast

# The service `migrate` builds the one image, so that all services run the same code.
x-image: &image
  image: casecast
  pull_policy: never
  init: true
  restart: unless-stopped

x-airflow: &airflow
  <<: *image
  environment:
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_SECRET:?run scripts/make-env.sh}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run scripts/make-env.sh}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run scripts/make-env.sh}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__PARALLELISM: "2"
    # The API server makes up this user's password when it first starts.
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "300"
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?run scripts/make-env.sh}@postgres:5432/airflow
    # Tasks and health checks must reach the API server directly. Programs differ in which spelling they read.
    NO_PROXY: &direct api-server,127.0.0.1,${NO_PROXY:-${no_proxy:-}}
    no_proxy: *direct
  volumes:
    - airflow:/opt/airflow
    - ${WORKSPACE:?run scripts/make-env.sh}:/workspace
  depends_on:
    migrate:
      condition: service_completed_successfully

x-patience: &patience
  interval: 60s
  timeout: 45s
  start_period: 120s

services:
  postgres:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/make-env.sh}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 10s

  migrate:
    <<: *airflow
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS:-}
        PIP_INDEX_URL: ${PIP_INDEX_URL:-}
        TORCH_INDEX: ${TORCH_INDEX:-}
        WORKSPACE_UID: ${WORKSPACE_UID:?run scripts/make-env.sh}
    command: airflow db migrate
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api-server:
    <<: *airflow
    command: airflow api-server --workers 1
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"]

  scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs
    env_file: .env  # tasks run here, and need the mail login and the sources' keys
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: airflow dag-processor
    env_file: .env  # it alerts the operator when a task was killed
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  mailpit:
    image: axllent/mailpit:v1.30.1
    user: nobody
    restart: unless-stopped
    ports:
      - 127.0.0.1:8025:8025
    healthcheck:
      test: [CMD, /mailpit, readyz]

  # Dask has no login and runs any code that it is given, so its ports stay inside the Compose network.
  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: /opt/casecast/bin/dask scheduler --port 8786 --no-dashboard
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]

  dask-worker:
    <<: *image
    profiles: [dask]
    command: /opt/casecast/bin/dask worker tcp://dask-scheduler:8786 --nthreads 1 --nworkers 1 --worker-port 8788 --no-dashboard
    depends_on:
      dask-scheduler:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection((socket.gethostname(), 8788))"]

volumes:
  airflow:
  postgres:
