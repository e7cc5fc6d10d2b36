# XXL-JOB's executors find their admin at http://tickwell-xxl-bridge.tickwell:8080.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickwell-xxl-bridge
spec:
  # Some executors drop a result that they cannot deliver, so one bridge should always be up.
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-xxl-bridge }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tickwell-xxl-bridge }
    spec:
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables named TICKWELL_*.
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: bridge
          image: tickwell
          args: [xxl-bridge, --listen=:8080]
          env:
            - { name: TICKWELL_URL, value: "tickwell:7470" }
            - name: TICKWELL_TOKEN
              valueFrom: { secretKeyRef: { name: tickwell-xxl-bridge, key: token } }
            - name: TICKWELL_ACCESS_TOKEN
              valueFrom: { secretKeyRef: { name: tickwell-xxl-bridge, key: access-token } }
          ports: [{ name: http, containerPort: 8080 }]
          # Not /healthz: without a leader a bridge still takes results, and keeps trying to store them.
          readinessProbe:
            tcpSocket: { port: http }
            periodSeconds: 2
          lifecycle:
            preStop: { exec: { command: [sleep, "5"] } }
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
apiVersion: v1
kind: Service
metadata:
  name: tickwell-xxl-bridge
spec:
  selector: { app.kubernetes.io/name: tickwell-xxl-bridge }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tickwell-xxl-bridge
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-xxl-bridge }
