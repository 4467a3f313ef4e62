# Lets workers on other machines join: see docs/deploy.md. They need the passwords, so those must be in .env.
#   COMPOSE_FILE=docker-compose.yml:docker-compose.cluster.yml
services:
  postgres:
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS:?set CLUSTER_ADDRESS in .env to this machine's private address}:5432:5432"]

  redis:
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS}:6379:6379"]

  s3:
    environment:
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set S3_PASSWORD in .env}
    ports: ["${CLUSTER_ADDRESS}:8333:8333"]
