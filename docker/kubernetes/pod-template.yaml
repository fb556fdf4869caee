# The pod that trains or scores. Copy it, edit it, and name the copy in FOODKB_POD_TEMPLATE.
# Airflow adds the arguments, and reads the file again for each pod.
apiVersion: v1
kind: Pod
metadata:
  name: foodkb-job
  namespace: foodkb
spec:
  serviceAccountName: foodkb-job
  restartPolicy: Never
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: base
      image: foodkb-training:0.1.0 # as you pushed it
      envFrom:
        - secretRef: {name: foodkb-s3} # AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY
      env:
        - {name: HF_HOME, value: /tmp/models} # mount a volume here to download the base model once
      resources:
        requests: {cpu: 500m, memory: 4Gi}
        limits: {memory: 12Gi, nvidia.com/gpu: "1"} # quantities are strings
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
  volumes:
    - {name: scratch, emptyDir: {}}
