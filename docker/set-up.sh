#!/bin/sh
# Makes what the compose stack lacks: its bucket, its workspace, Airflow's tables and its login.
set -eu

python - <<'END'
import boto3

s3 = boto3.client("s3")
if "foodkb" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
    s3.create_bucket(Bucket="foodkb")
END

if [ ! -e "$FOODKB_WORKSPACE/workspace.json" ]; then
  foodkb init "$FOODKB_WORKSPACE"
fi
cd "$FOODKB_WORKSPACE"
if [ "$(dvc config core.remote)" = local ]; then
  dvc remote add --default s3 s3://foodkb/data
fi

airflow db migrate
umask 077
python -c 'import json, os; print(json.dumps({"admin": os.environ["FOODKB_AIRFLOW_PASSWORD"]}))' \
  >"$AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"
