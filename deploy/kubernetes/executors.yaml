# The demo app's executors. Copy this for each app, with an image that holds its code.
# An executor opens no port and reconnects by itself, so it has no Service and no probe.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-executor
spec:
  replicas: 2
  minReadySeconds: 5
  selector:
    matchLabels: { app.kubernetes.io/name: shop-executor }
  template:
    metadata:
      labels: { app.kubernetes.io/name: shop-executor }
    spec:
      # The drain, and time to stop what is left and report it. Raise the two together.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables named TICKWELL_*.
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: executor
          image: tickwell
          args: [executor, "tickwell_admin.demo:app", --drain=25s]
          env:
            - { name: TICKWELL_URL, value: "tickwell:7470" }
            - name: TICKWELL_TOKEN
              valueFrom: { secretKeyRef: { name: shop-executor, key: token } }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop-executor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: shop-executor }
