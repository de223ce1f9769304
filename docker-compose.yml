# The stack for an agency. docs/operations.md says what to put in .env.
name: waterquality

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    db: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment:
    DATABASE_URL: postgres://waterquality:${POSTGRES_PASSWORD:?set it in .env}@db/waterquality
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    # The port is published on loopback alone, so a public name means a TLS proxy on this machine.
    WATERQUALITY_PROXY: ${WATERQUALITY_HOSTS:+*}
    WATERQUALITY_EMAIL_FROM:
    WATERQUALITY_EMAIL_URL:
    WATERQUALITY_HOSTS:
    WATERQUALITY_MAP_ATTRIBUTION:
    WATERQUALITY_MAP_TILES:
    WATERQUALITY_OUTBOUND_ALLOW:
    WATERQUALITY_PUBLIC_READING:
    WATERQUALITY_RATE_LIMIT:
    WATERQUALITY_SECRET_KEY:
    WATERQUALITY_SOURCE_DIRECTORY:  # mount it in both web and scheduler
    WATERQUALITY_TIME_ZONE:

x-worker: &worker
  <<: *app
  stop_grace_period: 2m  # to finish the job in hand; one that is cut short runs again
  healthcheck:
    test: ["CMD-SHELL", "celery -A waterquality inspect ping --timeout 10 -d celery@$$(hostname)"]
    interval: 1m
    timeout: 30s
    start_period: 1m

services:
  web:
    <<: *app
    command: [waterquality, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]  # the generated secret, and backups
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 10s
      start_period: 1m

  worker:  # docker compose up -d --scale worker=8
    <<: *worker
    command: [waterquality, worker]

  quick-worker:  # never takes a part of a sweep, so a click does not wait behind one
    <<: *worker
    command: [waterquality, worker, --quick]

  scheduler:
    <<: *app
    command: [waterquality, scheduler]
    healthcheck:
      test: [CMD, waterquality, scheduler, --check]
      interval: 1m
      timeout: 30s
      start_period: 1m

  db:
    image: postgres:17
    restart: unless-stopped
    # The keepalives release, within a minute, the locks of a worker whose machine has vanished.
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB,
              -c, tcp_keepalives_idle=30, -c, tcp_keepalives_interval=10, -c, tcp_keepalives_count=3]
    shm_size: 256mb
    environment:
      POSTGRES_USER: waterquality
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, waterquality]
      interval: 5s
      start_period: 1m

  redis:  # saves nothing: the scheduler makes up whatever it loses
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  database:
