# Airflow with foodkb, its DAGs and its plugins. It trains on the CPU unless pods are set up.
ARG BASE=python:3.11.13-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python -m pip install --no-cache-dir --constraint requirements.txt uv \
    && python -m uv venv /opt/foodkb \
    && python -m uv pip install --python /opt/foodkb --no-cache --compile-bytecode \
        --torch-backend cpu --constraints requirements.txt .

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home foodkb
COPY --from=build /opt/foodkb /opt/foodkb
COPY dags /opt/airflow/dags
COPY plugins /opt/airflow/plugins
COPY docker/set-up.sh /opt/foodkb/bin/
ENV PATH=/opt/foodkb/bin:$PATH \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/airflow/dags \
    AIRFLOW__CORE__PLUGINS_FOLDER=/opt/airflow/plugins \
    AIRFLOW__CORE__LOAD_EXAMPLES=false \
    FOODKB_WORKSPACE=/home/foodkb/workspace
USER 10001
WORKDIR /home/foodkb
