#!/usr/bin/env bash
# Installs the servers, then runs a command in a network of its own, which holds only loopback.
set -euo pipefail

if [ "$(id -u)" != 0 ] || [ ! -d /sys/fs/cgroup/memory ]; then
  echo "These tests start a kubelet: run them as root, on Linux with cgroup v1." >&2
  exit 1
fi
if ! hash containerd busybox ip 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    containerd busybox-static iproute2 >/dev/null
fi
# Outside root's home, because PostgreSQL runs as another user.
export FOODKB_TEST_TOOLS="${FOODKB_TEST_TOOLS:-/var/cache/foodkb-test-tools}"
if [ ! -e "$FOODKB_TEST_TOOLS/installed" ]; then
  micromamba create --yes --quiet --prefix "$FOODKB_TEST_TOOLS" --channel conda-forge \
    kubernetes-{server,node,client}=1.34 etcd runc docker-compose minio-server postgresql
  touch "$FOODKB_TEST_TOOLS/installed"
fi
.venv/bin/python -c 'from foodkb.stack.studio_build import ensure_build; ensure_build()'

export PATH="$FOODKB_TEST_TOOLS/bin:$PATH"
exec unshare --net --mount sh -c 'ip link set lo up && exec "$@"' sh "$@"
