# The distributed stack on one machine, with no GPU: docker compose up
# The default passwords are safe only because nothing but the dashboard and PostgreSQL is published, on 127.0.0.1.
name: maskwatch

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-environment: &environment
  MASKWATCH_DATABASE_URL: postgresql://maskwatch:${POSTGRES_PASSWORD:-maskwatch}@${STACK_HOST:-postgres}:5432/maskwatch
  MASKWATCH_BROKER_URL: redis://:${REDIS_PASSWORD:-maskwatch}@${STACK_HOST:-redis}:6379/0
  MASKWATCH_FRAMES_URL: s3://frames
  AWS_ENDPOINT_URL: http://${STACK_HOST:-s3}:8333
  AWS_ACCESS_KEY_ID: maskwatch
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:-maskwatch}
  AWS_EC2_METADATA_DISABLED: "true"
  MASKWATCH_THREADS: ${MASKWATCH_THREADS:-}
  MASKWATCH_FETCH_SECONDS: ${MASKWATCH_FETCH_SECONDS:-}
  MASKWATCH_FETCH_THREADS: ${MASKWATCH_FETCH_THREADS:-}
  MASKWATCH_HOST_FETCHES: ${MASKWATCH_HOST_FETCHES:-}
  MASKWATCH_KEEP_DAYS: ${MASKWATCH_KEEP_DAYS:-}

x-application: &application
  <<: *service
  build: .
  init: true
  environment: *environment
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}

x-check: &check
  interval: 60s
  timeout: 30s
  start_period: 120s
  start_interval: 3s

services:
  postgres:
    <<: *service
    image: postgres:17.10-bookworm
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, random_page_cost=1.1]
    shm_size: 512mb
    environment:
      POSTGRES_USER: maskwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-maskwatch}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5470}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, maskwatch]

  # Holds nothing that must survive, so it has no volume.
  redis:
    <<: *service
    image: redis:8.8.0-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:-maskwatch}", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-maskwatch}
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  # The filer serves frames without a password, so everything but S3 listens on the container's own loopback.
  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.peers=none
      - -master.volumeSizeLimitMB=512
      - -master.volumePreallocate=false
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: maskwatch
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:-maskwatch}
    volumes: ["frames:/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  migrate:
    <<: *application
    command: [maskwatch, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  beat:
    <<: *application
    command: [maskwatch, beat]
    healthcheck:
      <<: *check
      test: [CMD, maskwatch, health, beat]

  fetch:
    <<: *application
    command: [maskwatch, worker, fetch]
    environment:
      <<: *environment
      MALLOC_MMAP_THRESHOLD_: "1048576"  # large buffers go back to the system as soon as a fetch ends
      HTTP_PROXY: ${HTTP_PROXY:-}
      HTTPS_PROXY: ${HTTPS_PROXY:-}
      NO_PROXY: ${STACK_HOST:-s3},${NO_PROXY:-}  # frames go straight to the store
    healthcheck:
      <<: *check
      test: [CMD, maskwatch, health, fetch]

  infer:
    <<: *application
    command: [maskwatch, worker, infer]
    healthcheck:
      <<: *check
      test: [CMD, maskwatch, health, infer]

  dashboard:
    <<: *application
    command: [maskwatch, serve]
    environment:
      <<: *environment
      MASKWATCH_DASHBOARD_HOST: 0.0.0.0
      MASKWATCH_DASHBOARD_PUBLISHED_ON_LOOPBACK: "true"
      MASKWATCH_DASHBOARD_TOKEN: ${MASKWATCH_DASHBOARD_TOKEN:-}
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8470}:8470"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]

volumes:
  postgres:
  frames:
