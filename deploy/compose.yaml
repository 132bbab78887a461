# In this folder: docker compose --env-file tenure.env up --build --detach
# The bucket and the TLS proxy are yours. Point the proxy at 127.0.0.1:8000.
name: tenure

x-tenure: &tenure
  image: tenure
  pull_policy: never
  init: true
  restart: unless-stopped
  env_file: tenure.env
  environment:
    DATABASE_URL: postgres://tenure:${POSTGRES_PASSWORD:?Set it in tenure.env}@database/tenure
    CELERY_BROKER_URL: redis://broker:6379/0
    # The proxy arrives from Docker's own gateway, and the port is published on loopback only.
    TENURE_PROXY: "*"
  volumes:
    - keys:/var/lib/tenure/keys
    - ./lists:/etc/tenure/lists:ro
  depends_on:
    upgrade: { condition: service_completed_successfully }
    broker: { condition: service_started }

services:
  upgrade:
    <<: *tenure
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: manage migrate
    restart: "no"
    depends_on:
      database: { condition: service_healthy }

  web:
    <<: *tenure
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 60s

  urgent-worker:
    <<: *tenure
    command: worker --jobs urgent --concurrency 1

  light-worker:
    <<: *tenure
    command: worker --jobs light

  heavy-worker:
    <<: *tenure
    command: worker --jobs heavy

  scheduler:
    <<: *tenure
    command: scheduler

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tenure
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in tenure.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tenure"]
      interval: 5s

  # It carries only ids, which Tenure sends again, so it keeps nothing.
  broker:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

volumes:
  database:
  keys:
