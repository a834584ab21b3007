# One machine: Kafka, Redis, a worker and the HTTP service. Ports are open on loopback only.
# `serve` takes TIECAST_TOKEN, or else makes one: `docker compose exec serve cat token`.

x-tiecast: &tiecast
  build: .
  init: true
  restart: unless-stopped
  volumes: [kernels:/var/cache/tiecast]

x-settings: &settings
  TIECAST_KAFKA: kafka:19092
  TIECAST_REDIS: redis://redis:6379

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: OUTSIDE://:9092,INSIDE://:19092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: OUTSIDE://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: OUTSIDE:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s
      start_interval: 3s

  redis:
    image: redis:8.2
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction --set-max-intset-entries 65536
    ports: ["127.0.0.1:6379:6379"]
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  worker:
    <<: *tiecast
    command: [worker, --health-port, "8701"]
    environment: *settings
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
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        test -s token || python -c 'import secrets; print(secrets.token_urlsafe())' > token
        export TIECAST_TOKEN="$${TIECAST_TOKEN:-$$(cat token)}"
        exec tiecast serve --host 0.0.0.0 --port 8700 --no-open
    environment:
      <<: *settings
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
