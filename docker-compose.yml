# A monitored pipeline on one machine, with a generated feed: docker compose up --build
# Nothing here asks for a password, so every port is bound to loopback. See docs/running/deployment.md.
name: stream-dedup

x-our-image: &our-image
  build:
    context: .
    dockerfile: deploy/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  depends_on:
    topics:
      condition: service_completed_successfully

x-health-timing: &health-timing
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: &kafka-image apache/kafka:4.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      CLUSTER_ID: c3RyZWFtLWRlZHVwLWRlbQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # HOST is for clients on this machine, and INTERNAL for the other containers.
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Groups and transactions never start on one broker with the default of three replicas.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000  # lets the failover tests run on this broker
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health-timing
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  # The processor creates its changelog and dead-letter topics, but not these two.
  topics:
    image: *kafka-image
    command:
      - sh
      - -ec
      - |
        for topic in posts tagged; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists \
            --topic $$topic --partitions 4 --config retention.ms=21600000 --config segment.ms=3600000
        done
    depends_on:
      kafka:
        condition: service_healthy

  processor:
    <<: *our-image
    command:
      - run
      - --brokers=kafka:19092
      - --input-topic=posts
      - --output-topic=tagged
      - --window=1h
      - --stories
      - --author-field=outlet
      - --state-dir=/var/lib/stream-dedup
      - --max-state-size=1GB
      - --memory=512MiB
      - --http=0.0.0.0:9464
      - --metric-label=source
      - --show-text  # these posts are invented; think twice with real ones
    mem_limit: 640m  # --memory and a quarter
    stop_grace_period: 30s
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["state:/var/lib/stream-dedup"]
    healthcheck:
      <<: *health-timing
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:9464/readyz")

  feed:
    <<: *our-image
    entrypoint: [python, -m, stream_dedup.demo]
    command: ["--brokers=kafka:19092", --topic=posts, --rate=100]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone who reaches the port may look, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/stream-dedup.json
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]
    healthcheck:
      <<: *health-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  state:
  prometheus:
