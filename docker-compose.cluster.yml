# Lets workers on other machines join: see docs/deploy.md. It has no default passwords.
services:
  postgres:
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS:?set CLUSTER_ADDRESS in .env to this machine's private address}:5432:5432"]
    # The image sets the password only in a new volume, so an older one would be published with the default.
    entrypoint:
      - bash
      - -ec
      - |
        if [ -s "$$PGDATA/PG_VERSION" ]; then
          printf "ALTER ROLE maskwatch PASSWORD '%s'\n" "$$POSTGRES_PASSWORD" |
            gosu postgres postgres --single -c exit_on_error=true maskwatch >/dev/null
        fi
        exec docker-entrypoint.sh "$$@"
      - entrypoint

  redis:
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS}:6379:6379"]

  s3:
    environment:
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set S3_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS}:8333:8333"]
