# Nodes keep nothing of their own, so they are a Deployment. Each serves the API and the console.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickwell-node
spec:
  replicas: 3
  minReadySeconds: 5
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-node }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tickwell-node }
    spec:
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tickwell-node }
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables named TICKWELL_*.
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: node
          image: tickwell
          args:
            - server
            - --listen=:7470
            - --advertise=$(POD_IP):7470 # With IPv6, "[$(POD_IP)]:7470".
            - --etcd=tickwell-etcd-0.tickwell-etcd:2379
            - --etcd=tickwell-etcd-1.tickwell-etcd:2379
            - --etcd=tickwell-etcd-2.tickwell-etcd:2379
            - --console=:7480
            - --console-url=http://127.0.0.1:7480 # For port-forward. Or your ingress's URL.
            - --metrics=:7490
            - --plaintext
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - name: TICKWELL_DB
              valueFrom: { secretKeyRef: { name: tickwell-node, key: db } }
            - name: TICKWELL_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: tickwell-node, key: admin-token } }
          ports:
            - { name: grpc, containerPort: 7470 }
            - { name: console, containerPort: 7480 }
            - { name: metrics, containerPort: 7490 }
          # It serves nothing until it has migrated the database.
          startupProbe:
            grpc: { port: 7470, service: liveness }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            grpc: { port: 7470, service: liveness }
            timeoutSeconds: 5
          readinessProbe:
            grpc: { port: 7470, service: readiness }
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Lets the Service stop sending it connections first.
            preStop: { exec: { command: [sleep, "5"] } }
          resources:
            # No CPU limit: a throttled leader starts runs late.
            requests: { cpu: 500m, memory: 384Mi }
            limits: { memory: 1Gi }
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
  name: tickwell
spec:
  selector: { app.kubernetes.io/name: tickwell-node }
  ports:
    - { name: grpc, port: 7470, targetPort: grpc, appProtocol: kubernetes.io/h2c }
    - { name: console, port: 7480, targetPort: console, appProtocol: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tickwell-node
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-node }
