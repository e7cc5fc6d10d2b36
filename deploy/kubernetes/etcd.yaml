# An etcd for the nodes' elections alone. Leave this out if you have one; never use Kubernetes' own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tickwell-etcd
spec:
  replicas: 3
  serviceName: tickwell-etcd
  podManagementPolicy: Parallel # No member is ready without a second.
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-etcd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tickwell-etcd }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tickwell-etcd }
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: etcd
          image: quay.io/coreos/etcd:v3.5.21
          command:
            - etcd
            - --name=$(POD_NAME)
            - --data-dir=/data/etcd
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD_NAME).tickwell-etcd:2379
            - --initial-advertise-peer-urls=http://$(POD_NAME).tickwell-etcd:2380
            - "--initial-cluster=\
              tickwell-etcd-0=http://tickwell-etcd-0.tickwell-etcd:2380,\
              tickwell-etcd-1=http://tickwell-etcd-1.tickwell-etcd:2380,\
              tickwell-etcd-2=http://tickwell-etcd-2.tickwell-etcd:2380"
            - --auto-compaction-retention=1h
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
          ports:
            - { name: client, containerPort: 2379 }
            - { name: peer, containerPort: 2380 }
          readinessProbe:
            httpGet: { port: client, path: /health }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 1Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: tickwell-etcd
spec:
  clusterIP: None
  publishNotReadyAddresses: true # Members must find each other to become ready.
  selector: { app.kubernetes.io/name: tickwell-etcd }
  ports:
    - { name: client, port: 2379 }
    - { name: peer, port: 2380 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tickwell-etcd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tickwell-etcd }
---
# It asks for no password, so only nodes and its own members may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tickwell-etcd
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tickwell-etcd }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tickwell-node }
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tickwell-etcd }
