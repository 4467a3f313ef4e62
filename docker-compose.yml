# The distributed stack on one machine, with no GPU: docker compose up -d
# Settings go in .env, and so do the GPU and cluster files: see docs/deploy.md.
name: maskwatch

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

# Each server starts through this script. Its arguments are a variable, a file and a command. It writes a random password
# to the file once, and runs the command with that password in the variable, unless .env has already filled the variable.
# The file is readable by all, since commands run as any user. On the host, only root and Docker's users can reach it.
x-with-password: &with-password |
  variable=$$1 file=$$2
  shift 2
  if [ ! -s "$$file" ]; then
    od -v -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$$file.new"
    chmod 644 "$$file.new"
    mv "$$file.new" "$$file"
  fi
  eval "password=\$$$$variable"
  password=$${password:-$$(cat "$$file")}
  case $$password in
    "" | *[!A-Za-z0-9._~!*+=,-]*)
      echo "The $${file##*/} password in .env goes in an address: use letters, digits and ._~!*+=,- only" >&2
      exit 1
  esac
  export "$$variable=$$password"
  exec "$$@"

x-environment: &environment
  # The stack's own servers. A .env that also serves commands on the host cannot point the containers elsewhere.
  MASKWATCH_DATABASE_URL: postgresql://maskwatch:${POSTGRES_PASSWORD:-<file:/secrets/postgres>}@${STACK_HOST:-postgres}:5432/maskwatch
  MASKWATCH_BROKER_URL: redis://:${REDIS_PASSWORD:-<file:/secrets/redis>}@${STACK_HOST:-redis}:6379/0
  MASKWATCH_HOME: ""
  MASKWATCH_DASHBOARD_HOST: ""
  MASKWATCH_DASHBOARD_PORT: ""
  MASKWATCH_DASHBOARD_PUBLISHED_ON_LOOPBACK: ""
  MASKWATCH_FRAMES_URL: ${MASKWATCH_FRAMES_URL:-s3://frames}
  # The bundled store's volume is on the same disk as the home volume. With a store of your own, this names no folder.
  MASKWATCH_FRAMES_DISK: ${MASKWATCH_FRAMES_DISK:-${MASKWATCH_FRAMES_URL:-/home/maskwatch}}
  SSL_CERT_FILE: ${SSL_CERT_FILE:+/etc/maskwatch/authorities.pem}
  HTTP_PROXY: ${HTTP_PROXY:-}
  HTTPS_PROXY: ${HTTPS_PROXY:-}
  # Frames and health checks never go through a proxy. Docker injects its own proxy settings in upper and lower case.
  NO_PROXY: &no-proxy ${STACK_HOST:-s3},127.0.0.1,localhost,${NO_PROXY:-${no_proxy:-}}
  no_proxy: *no-proxy
  # Every line of .env is passed on. These names let the shell set the other settings too.
  MASKWATCH_ALERT_AFTER_SECONDS:
  MASKWATCH_ALERT_URLS:
  MASKWATCH_DASHBOARD_TOKEN:
  MASKWATCH_DEVICE:
  MASKWATCH_FETCH_SECONDS:
  MASKWATCH_FETCH_THREADS:
  MASKWATCH_GPU_LOCKS:
  MASKWATCH_HOST_FETCHES:
  MASKWATCH_INFER_PROCESSES:
  MASKWATCH_KEEP_DAYS:
  MASKWATCH_MODEL:
  MASKWATCH_THREADS:

x-application: &application
  <<: *service
  # `fetch` builds this image for all. Two services that build the same tag at once fail.
  image: maskwatch
  pull_policy: never
  init: true
  env_file:
    - {path: .env, required: false}
    # With both of these variables set, the path names no file, and only the AWS_* lines of .env apply.
    - path: docker/bundled-store.env${MASKWATCH_FRAMES_URL:+${AWS_ACCESS_KEY_ID:+.unused}}
      required: false
  environment: *environment
  volumes:
    - secrets:/secrets:ro
    - home:/home/maskwatch
    - ./files:/home/maskwatch/files
    - type: bind
      source: ${SSL_CERT_FILE:-/dev/null}
      target: /etc/maskwatch/authorities.pem
      read_only: true
      bind: {create_host_path: false}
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
    entrypoint:
      - sh
      - -ec
      - *with-password
      - with-password
      - POSTGRES_PASSWORD
      - /secrets/postgres
      - sh
      - -ec
      # The image sets the password only in a new volume, so an existing database takes it here, before it listens.
      # Another command, from `docker compose run`, must not open the files that the running server holds.
      - |
        if [ "$$1" = postgres ]; then
          if [ -s "$$PGDATA/PG_VERSION" ]; then
            echo "ALTER ROLE maskwatch PASSWORD '$$POSTGRES_PASSWORD'" |
              gosu postgres postgres --single -c exit_on_error=true postgres >/dev/null
          fi
          echo "postgresql://maskwatch:$$POSTGRES_PASSWORD@127.0.0.1:$$PUBLISHED_PORT/maskwatch" >/secrets/database-url
        fi
        exec docker-entrypoint.sh "$$@"
      - start-postgres
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, random_page_cost=1.1]
    shm_size: 512mb
    environment:
      POSTGRES_USER: maskwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      PUBLISHED_PORT: ${POSTGRES_PORT:-5470}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5470}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data", "secrets:/secrets"]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, maskwatch]

  # Redis holds nothing that must survive, so it has no volume of its own.
  redis:
    <<: *service
    image: redis:8.8.0-alpine
    entrypoint:
      - sh
      - -ec
      - *with-password
      - with-password
      - REDISCLI_AUTH
      - /secrets/redis
      - sh
      - -ec
      # `redis-server -` reads the password from standard input. Any user of the host can read a command line.
      - |
        exec docker-entrypoint.sh "$$@" <<END
        requirepass $$REDISCLI_AUTH
        END
      - start-redis
    command: [redis-server, "-", --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    volumes: ["secrets:/secrets"]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "REDISCLI_AUTH=$${REDISCLI_AUTH:-$$(cat /secrets/redis)} redis-cli ping | grep -q PONG"]

  # The filer serves frames without a password, so everything but S3 listens on the container's own loopback.
  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -ec, *with-password, with-password, AWS_SECRET_ACCESS_KEY, /secrets/s3, /entrypoint.sh]
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.peers=none
      # This is the default. Unless it is given, 4.18 reconnects to itself as it starts, and may then use a core for ever.
      - -master.port.grpc=19333
      - -master.volumeSizeLimitMB=512
      - -master.volumePreallocate=false
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: maskwatch
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:-}
      # S3's gRPC port, 18333, would take new keys from anyone, and no option turns it off. With these it demands a
      # client's certificate from an authority that is an empty file, so no connection can succeed.
      WEED_GRPC_CA: /dev/null
      WEED_GRPC_S3_CERT: /dev/null
      WEED_GRPC_S3_KEY: /dev/null
    volumes: ["frames:/data", "secrets:/secrets"]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      # BusyBox's wget ignores no_proxy, so `-Y off` keeps it from a proxy that Docker injects.
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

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
    build:
      context: .
      args: {RESOLVERS_DATE: "${RESOLVERS_DATE:-}"}
    command: [maskwatch, worker, fetch]
    deploy: {replicas: "${FETCH_WORKERS:-1}"}
    environment:
      <<: *environment
      MALLOC_MMAP_THRESHOLD_: "1048576"  # Large buffers go back to the system as soon as a fetch ends.
    healthcheck:
      <<: *check
      test: [CMD, maskwatch, health, fetch]

  infer:
    <<: *application
    command: [maskwatch, worker, infer]
    deploy: {replicas: "${INFER_WORKERS:-1}"}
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
    ports: ["127.0.0.1:${DASHBOARD_PORT:-${MASKWATCH_DASHBOARD_PORT:-8470}}:8470"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]

  # Runs only when asked for: docker compose run --rm --service-ports review
  review:
    <<: *application
    profiles: [review]
    restart: "no"
    entrypoint: [maskwatch, review, --published]
    environment:
      <<: *environment
      MASKWATCH_DASHBOARD_PUBLISHED_ON_LOOPBACK: "true"
    ports: ["127.0.0.1:8471:8471"]

volumes:
  postgres:
  frames:
  secrets:
  home:  # Downloaded models, and the frames if MASKWATCH_FRAMES_URL names a relative folder.
