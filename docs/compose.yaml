# Three workers on one job. `image` is your own spider, built with the `redis` and `postgres` features.
services:
  redis:
    image: redis:7
    command: --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: [redis:/data]
    healthcheck: { test: redis-cli ping | grep PONG, interval: 2s }
  postgres:
    image: postgres:17
    environment: { POSTGRES_PASSWORD: "${PASSWORD:?set PASSWORD}" }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: pg_isready -h 127.0.0.1, interval: 2s }
  worker:
    image: my-spider
    command: --job redis://redis -o postgres://postgres@postgres/postgres
    environment: { PGPASSWORD: "${PASSWORD}" }
    restart: on-failure
    deploy: { replicas: 3 }
    depends_on:
      redis: { condition: service_healthy }
      postgres: { condition: service_healthy }
volumes:
  redis:
  postgres:
