# Three nodes, etcd, PostgreSQL and two executors of the demo app, on one host.
# docs/deploying.md says how to start it. Only loopback ports are published, since it has no TLS.
name: tickwell

x-tickwell: &tickwell
  image: tickwell:0.1.0
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-node-environment: &node-environment
  TICKWELL_DB: postgresql://tickwell:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/tickwell
  TICKWELL_ADMIN_TOKEN: ${TICKWELL_ADMIN_TOKEN:?set it in deploy/.env}
  TICKWELL_ETCD: etcd:2379
  TICKWELL_LISTEN: ":7470"
  TICKWELL_CONSOLE: ":7480"
  TICKWELL_METRICS: ":7490"
  TICKWELL_PLAINTEXT: "true"

x-node: &node
  <<: *tickwell
  command: [server]
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    etcd: { condition: service_healthy }
  healthcheck:
    test: [CMD-SHELL, TICKWELL_TOKEN=$$TICKWELL_ADMIN_TOKEN tickwell status]
    interval: 15s
    timeout: 15s
    start_period: 30s

services:
  node1:
    <<: *node
    environment:
      <<: *node-environment
      TICKWELL_ADVERTISE: node1:7470
      TICKWELL_CONSOLE_URL: http://127.0.0.1:7481
    ports: ["127.0.0.1:7471:7470", "127.0.0.1:7481:7480"]

  node2:
    <<: *node
    environment:
      <<: *node-environment
      TICKWELL_ADVERTISE: node2:7470
      TICKWELL_CONSOLE_URL: http://127.0.0.1:7482
    ports: ["127.0.0.1:7472:7470", "127.0.0.1:7482:7480"]

  node3:
    <<: *node
    environment:
      <<: *node-environment
      TICKWELL_ADVERTISE: node3:7470
      TICKWELL_CONSOLE_URL: http://127.0.0.1:7483
    ports: ["127.0.0.1:7473:7470", "127.0.0.1:7483:7480"]

  executor:
    <<: *tickwell
    command: [executor, "tickwell_admin.demo:app", --drain=25s]
    environment:
      TICKWELL_URL: node1:7470,node2:7470,node3:7470
      # The first token serves only until you have made one with the grant shop:execute.
      TICKWELL_TOKEN: ${EXECUTOR_TOKEN:-${TICKWELL_ADMIN_TOKEN}}
    stop_grace_period: 40s # The drain, and time to stop what is left and report it.
    deploy: { replicas: 2 }
    depends_on: [node1, node2, node3]

  # Only with --profile xxl-job. XXL-JOB's executors find their admin at http://xxl-bridge:8080.
  xxl-bridge:
    <<: *tickwell
    profiles: [xxl-job]
    command: [xxl-bridge, --listen=:8080]
    environment:
      TICKWELL_URL: node1:7470,node2:7470,node3:7470
      TICKWELL_TOKEN: ${BRIDGE_TOKEN:-}
      TICKWELL_ACCESS_TOKEN: ${XXL_JOB_ACCESS_TOKEN:-}
    stop_grace_period: 30s
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [node1, node2, node3]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: tickwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tickwell]
      interval: 2s
      retries: 30

  # One member is enough on one host. It holds nothing that must be kept.
  etcd:
    image: quay.io/coreos/etcd:v3.5.21
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=1h
    volumes: ["etcd:/data"]
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      interval: 2s
      retries: 30

volumes:
  postgres:
  etcd:
