#!/usr/bin/env bash
# A one-node Kubernetes that keeps its state in the folder $1 and runs until it is sent SIGTERM.
# It has cgroups, mounts and processes of its own, and shares the caller's network.
set -euo pipefail
state=$1
controllers=$(awk '$3 == "cgroup" {print $2}' /proc/mounts)

if [ "${2:-}" != inside ]; then
  groups=()
  for root in $controllers; do
    name=$(basename "$root")
    parent=$root$(awk -F: -v n="$name" '$2 == n || $2 == "name=" n {print $3}' /proc/self/cgroup)
    groups+=("$parent/foodkb-$$")
    mkdir "$parent/foodkb-$$"
    if [ "$name" = cpuset ]; then
      for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"$parent/foodkb-$$/$file"; done
    fi
  done
  (
    for group in "${groups[@]}"; do echo $BASHPID >"$group/cgroup.procs"; done
    exec unshare --cgroup --mount --pid --uts --ipc --fork --kill-child --mount-proc \
      "$0" "$state" inside
  ) &
  node=$!
  trap 'kill -KILL $node' TERM INT
  wait $node || true
  for _ in $(seq 50); do
    find "${groups[@]}" -depth -type d -exec rmdir {} + 2>/dev/null || true
    ls -d "${groups[@]}" 2>/dev/null | grep -q . || exit 0
    sleep 0.1
  done
  exit 1
fi

cd "$state"
awk '$3 == "cgroup" {print $2, $4}' /proc/mounts >cgroups
for folder in run var/lib var/log; do
  mkdir -p "private/$folder"
  mount --bind "private/$folder" "/$folder"
done
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r root options; do
  mkdir "$root"
  mount -t cgroup -o "$options" cgroup "$root"
done <cgroups

# A root kubelet writes machine-wide sysctls. Here it cannot, and it finds the values it wants.
mount --bind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
  file=$(basename "${setting%=*}")
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

# One image, of busybox alone: it is the sandbox, and pods mount Python into it.
mkdir -p image/root cni
cp "$(command -v busybox)" image/root/busybox
ln -s usr/lib image/root/lib
ln -s usr/lib64 image/root/lib64
tar -C image/root -cf image/layer.tar .
cat >image/config.json <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Entrypoint": ["/busybox", "sleep", "2147483647"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <image/layer.tar | cut -c-64)"]}}
END
echo '[{"Config": "config.json", "RepoTags": ["localhost/bare:1"], "Layers": ["layer.tar"]}]' \
  >image/manifest.json
tar -C image -cf image.tar manifest.json config.json layer.tar

echo '{"cniVersion": "1.0.0", "name": "lo", "plugins": [{"type": "loopback"}]}' >cni/lo.conflist
cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/bare:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni.conf_dir = "$state/cni"
[plugins."io.containerd.internal.v1.opt"]
  path = "$state/opt"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
protectKernelDefaults: true
cgroupDriver: cgroupfs
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
maxOpenFiles: 20000
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048
export KUBECONFIG=$state/admin.conf
kubectl config set-cluster node --server https://127.0.0.1:6443 \
  --certificate-authority "$state/certs/apiserver.crt"
kubectl config set-credentials user --token "$token"
kubectl config set-context node --cluster node --user user
kubectl config use-context node

containerd --config containerd.toml &>containerd.log &
etcd --data-dir etcd --unsafe-no-fsync &>etcd.log &
# With no controller manager, nobody would lift the taint that a new node gets.
kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
  --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 \
  --service-account-issuer https://127.0.0.1:6443 --service-account-key-file accounts.key \
  --service-account-signing-key-file accounts.key \
  --disable-admission-plugins TaintNodesByCondition &>apiserver.log &
ctr -n k8s.io images import image.tar || { sleep 5 && ctr -n k8s.io images import image.tar; }
until kubectl get --raw /readyz &>/dev/null; do sleep 1; done
kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 &>scheduler.log &
kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --hostname-override 127.0.0.1 \
  &>kubelet.log &
until kubectl wait --for condition=Ready node/127.0.0.1 &>/dev/null; do sleep 1; done
touch ready
wait -n
