# PostgreSQL, S3, Label Studio and Airflow on one machine. docs/deployment.md says how to start it.
name: foodkb

x-service: &service
  restart: unless-stopped
x-check: &check
  interval: 20s
  timeout: 20s
  start_period: 3m

x-airflow: &airflow
  image: foodkb-airflow:0.1.0
  pull_policy: never
  init: true
  volumes: ["home:/home/foodkb"] # the workspace, the tasks' logs and the base model
  environment:
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_KEY:?run docker/make-secrets.sh}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run docker/make-secrets.sh}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run docker/make-secrets.sh}
    AIRFLOW__CORE__PARALLELISM: 4
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /home/foodkb/passwords.json
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://foodkb:${POSTGRES_PASSWORD:?run docker/make-secrets.sh}@postgres/airflow
    AWS_ACCESS_KEY_ID: foodkb
    AWS_DEFAULT_REGION: us-east-1
    AWS_ENDPOINT_URL: http://s3:9000
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run docker/make-secrets.sh}
    FOODKB_AIRFLOW_PASSWORD: ${AIRFLOW_PASSWORD:?run docker/make-secrets.sh}
    FOODKB_AIRFLOW_URL: http://airflow:8080
    FOODKB_GIT_REMOTE: ${FOODKB_GIT_REMOTE:-}
    FOODKB_LABEL_STUDIO_TOKEN: ${LABEL_STUDIO_TOKEN:?run docker/make-secrets.sh}
    FOODKB_LABEL_STUDIO_URL: http://label-studio:8080
  depends_on:
    set-up: {condition: service_completed_successfully}
    label-studio: {condition: service_healthy}

services:
  postgres:
    <<: *service
    image: postgres:18.6
    environment:
      POSTGRES_USER: foodkb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-secrets.sh}
      POSTGRES_DB: airflow
    configs:
      - {source: databases, target: /docker-entrypoint-initdb.d/databases.sql}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck: {<<: *check, test: [CMD, pg_isready, --host=127.0.0.1, --username=foodkb]}

  s3:
    <<: *service
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    command: server /data
    environment:
      MINIO_ROOT_USER: foodkb
      MINIO_ROOT_PASSWORD: ${S3_SECRET:?run docker/make-secrets.sh}
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["s3:/data"]
    healthcheck: {<<: *check, test: [CMD, mc, ready, local]}

  label-studio:
    <<: *service
    image: heartexlabs/label-studio:1.23.2
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_NAME: label_studio
      POSTGRE_USER: foodkb
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-secrets.sh}
      LABEL_STUDIO_USERNAME: admin@example.org
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?run docker/make-secrets.sh}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_TOKEN:?run docker/make-secrets.sh}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      FEATURE_FLAGS_OFFLINE: "true"
      FRONTEND_SENTRY_DSN: ""
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["label-studio:/label-studio/data"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://localhost:8080/health')"]

  set-up:
    <<: *airflow
    build: {context: .., dockerfile: docker/airflow.Dockerfile}
    command: set-up.sh
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  airflow:
    <<: [*airflow, *service]
    command: airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8080/api/v2/version').raise_for_status()"]

  scheduler:
    <<: [*airflow, *service]
    command: airflow scheduler
    healthcheck: {<<: *check, test: airflow jobs check --local --job-type SchedulerJob}

  dag-processor:
    <<: [*airflow, *service]
    command: airflow dag-processor
    healthcheck: {<<: *check, test: airflow jobs check --local --job-type DagProcessorJob}

  triggerer:
    <<: [*airflow, *service]
    command: airflow triggerer
    healthcheck: {<<: *check, test: airflow jobs check --local --job-type TriggererJob}

configs:
  databases:
    content: CREATE DATABASE label_studio;

volumes:
  home:
  label-studio:
  postgres:
  s3:
