# A cluster on one host. docs/cluster.md says how to start it, and what to change for several hosts.
name: iris

x-iris: &iris
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true

x-member: &member
  <<: *iris
  restart: unless-stopped
  environment:
    PGPASSWORD: ${IRIS_PASSWORD:?Set IRIS_PASSWORD}
  depends_on:
    roles: { condition: service_completed_successfully }
    temporal: { condition: service_healthy }

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_DB: iris
      POSTGRES_USER: iris_owner
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?Set OWNER_PASSWORD}
    volumes: [ledger:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, iris_owner, --dbname, iris]
      interval: 2s
      retries: 30

  tables:
    <<: *iris
    command: [verify]
    environment:
      IRIS_LEDGER_URL: postgresql://iris_owner@postgres/iris
      PGPASSWORD: ${OWNER_PASSWORD}
    depends_on:
      postgres: { condition: service_healthy }

  roles:
    image: postgres:18
    command: [psql, "postgresql://iris_owner@postgres/iris", --set, ON_ERROR_STOP=1, --file, /roles.sql]
    environment:
      PGPASSWORD: ${OWNER_PASSWORD}
      IRIS_PASSWORD: ${IRIS_PASSWORD}
    volumes: [./roles.sql:/roles.sql:ro]
    depends_on:
      tables: { condition: service_completed_successfully }

  # It keeps nothing across a restart. The ledger has the work, and whoever waits for a run sends it again.
  temporal:
    image: temporalio/temporal
    restart: unless-stopped
    command: [server, start-dev, --ip, 0.0.0.0, --headless]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default]
      interval: 2s
      retries: 30

  worker:
    <<: *member
    command: [worker]
    stop_grace_period: 30s
    volumes: [models:/home/iris/models]
    deploy: { replicas: 2 }

  server:
    <<: *member
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8740:8740"]
    volumes: [server:/home/iris/state, models:/home/iris/models]

volumes:
  ledger:
  models:
  server:
