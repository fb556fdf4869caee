# The namespace in which jobs run, and the least that Airflow needs to run them there.
apiVersion: v1
kind: Namespace
metadata:
  name: foodkb
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# A job's pod has no right in the cluster, and no token.
apiVersion: v1
kind: ServiceAccount
metadata: {name: foodkb-job, namespace: foodkb}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: foodkb-airflow, namespace: foodkb}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: run-jobs, namespace: foodkb}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: run-jobs, namespace: foodkb}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-jobs}
subjects:
  - {kind: ServiceAccount, name: foodkb-airflow, namespace: foodkb}
