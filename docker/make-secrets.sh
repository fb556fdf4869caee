#!/bin/sh
# Prints new random secrets for compose.yaml:  (umask 077; docker/make-secrets.sh > docker/.env)
set -eu
for name in POSTGRES_PASSWORD S3_SECRET LABEL_STUDIO_PASSWORD LABEL_STUDIO_TOKEN \
  AIRFLOW_PASSWORD AIRFLOW_API_KEY; do
  echo "$name=$(openssl rand -hex 20)"
done
echo "AIRFLOW_JWT_SECRET=$(openssl rand -hex 64)"
echo "AIRFLOW_FERNET_KEY=$(openssl rand -base64 32 | tr '+/' '-_')"
