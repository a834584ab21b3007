# One machine: Kafka, Redis, a worker and the HTTP service. Ports are open on loopback only.
# The passwords are made at the first start: see docs/operations.md.

x-tiecast: &tiecast
  build: .
  init: true
  restart: unless-stopped
  working_dir: /secrets  # which has tiecast.toml
  volumes: [kernels:/var/cache/tiecast, state:/var/lib/tiecast, secrets:/secrets:ro]

services:
  secrets:
    build: .
    user: root
    working_dir: /secrets
    volumes: [secrets:/secrets]
    entrypoint: [sh, -ec]
    command:
      - |
        for server in kafka redis; do
          test -s $$server || python -c 'import secrets; print(secrets.token_hex(24))' > $$server
        done
        settings() {
          echo "kafka = '$$1'"
          echo "kafka_security_protocol = 'SASL_PLAINTEXT'"
          echo "kafka_username = 'tiecast'"
          echo "kafka_password = '$$(cat kafka)'"
          echo "redis = 'redis://:$$(cat redis)@$$2'"
        }
        settings kafka:19092 redis:6379 > tiecast.toml
        settings 127.0.0.1:9092 127.0.0.1:6379 > host.toml
        echo "requirepass $$(cat redis)" > redis.conf
        module=org.apache.kafka.common.security.plain.PlainLoginModule
        echo "KafkaServer { $$module required user_tiecast=\"$$(cat kafka)\"; };" > kafka.jaas

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SELF
      KAFKA_LISTENERS: OUTSIDE://:9092,INSIDE://:19092,SELF://localhost:19094,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: OUTSIDE://127.0.0.1:9092,INSIDE://kafka:19092,SELF://localhost:19094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: OUTSIDE:SASL_PLAINTEXT,INSIDE:SASL_PLAINTEXT,SELF:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_OPTS: -Djava.security.auth.login.config=/secrets/kafka.jaas
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: [kafka:/var/lib/kafka/data, secrets:/secrets:ro]
    depends_on: &after-secrets
      secrets: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19094"]
      interval: 30s
      timeout: 20s
      start_period: 60s
      start_interval: 3s

  redis:
    image: redis:8.2
    restart: unless-stopped
    command: redis-server /secrets/redis.conf --appendonly yes --maxmemory-policy noeviction --set-max-intset-entries 65536
    ports: ["127.0.0.1:6379:6379"]
    volumes: [redis:/data, secrets:/secrets:ro]
    depends_on: *after-secrets
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis) redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *tiecast
    command: [worker, --health-host, 0.0.0.0, --health-port, "8701"]
    ports: ["127.0.0.1:8701-8709:8701"]  # one for each worker
    stop_grace_period: 30s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8701/ready')"]
      interval: 10s
      start_period: 120s

  serve:
    <<: *tiecast
    command: [serve, --host, 0.0.0.0, --port, "8700", --no-open]
    environment:
      TIECAST_TOKEN: ${TIECAST_TOKEN:-}
    ports: ["127.0.0.1:8700:8700"]
    depends_on:
      worker: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8700/health')"]
      interval: 10s
      start_period: 30s

volumes:
  kafka:
  kernels:
  redis:
  secrets:
  state:
