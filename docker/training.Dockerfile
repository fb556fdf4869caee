# What a pod runs: training and scoring, with no Airflow, DVC, Great Expectations or Label Studio.
# CUDA comes inside torch's wheels, so the node needs only NVIDIA's driver and device plugin.
ARG BASE=python:3.11.13-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY requirements.txt docker/training.in ./
RUN python -m pip install --no-cache-dir --constraint requirements.txt uv \
    && python -m uv venv /opt/foodkb \
    && python -m uv pip install --python /opt/foodkb --no-cache --compile-bytecode \
        --constraints requirements.txt --requirements training.in
COPY . .
RUN python -m uv pip install --python /opt/foodkb --no-cache --compile-bytecode --no-deps .

FROM ${BASE}
COPY --from=build /opt/foodkb /opt/foodkb
# torch asks for the user's name, and this user has no account.
ENV PATH=/opt/foodkb/bin:$PATH HOME=/tmp USER=foodkb PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["foodkb"]
