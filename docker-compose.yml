# Run deploy/make-env once, which writes the passwords into .env. See docs/docker.md.
name: downwind

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates, as the default does not

x-downwind: &downwind
  <<: *service
  build: .
  init: true
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  volumes:
    - files:/data

x-shared-settings: &shared-settings
  DOWNWIND_DATABASE_URL: mysql+pymysql://downwind:${MYSQL_PASSWORD:?run deploy/make-env first}@mysql:3306/downwind
  DOWNWIND_QUEUE_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env first}@redis:6379/0

services:
  server:
    <<: *downwind
    # The workers below run the jobs.
    command: [downwind, serve, --jobs-at-once, "0"]
    environment:
      <<: *shared-settings
      DOWNWIND_BROKER_URL: mqtt://_downwind:${BROKER_PASSWORD:?run deploy/make-env first}@mosquitto:1883
    ports:
      - ${PAGE_ADDRESS:-127.0.0.1}:8000:8000
      - ${FIELD_ADDRESS:-0.0.0.0}:1883:1883
      - ${FIELD_ADDRESS:-0.0.0.0}:9212:9212
    depends_on:
      mysql: {condition: service_healthy}
      mosquitto: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import httpx, downwind.base.settings
          settings = downwind.base.settings.load_settings()
          url = settings.page_url(settings.http_port) + "/healthz"
          httpx.get(url, verify=False, trust_env=False).raise_for_status()
      interval: 15s
      timeout: 10s
      # An upgrade backs the database up first. The wait ends as soon as the server answers.
      start_period: 1h

  worker:
    <<: *downwind
    command: [downwind, worker]
    environment: *shared-settings
    deploy:
      replicas: 2
    # Being nice counts only within a container. Between containers this puts ingest first.
    cpu_shares: 64
    depends_on:
      server: {condition: service_healthy}
    healthcheck:
      test: [CMD, downwind, worker, --check]
      interval: 1m
      timeout: 30s
      start_period: 1m

  simulator:
    <<: *downwind
    profiles: [simulator]
    command: [downwind, simulate, --repeat, --url, "http://server:8000"]
    environment: *shared-settings
    depends_on:
      server: {condition: service_healthy}

  mysql:
    <<: *service
    image: mysql:8.4
    # Each commit is flushed. With no replica to feed, a binary log would only double the writing.
    command: [mysqld, --innodb-flush-log-at-trx-commit=1, --skip-log-bin, --local-infile=1, --innodb-buffer-pool-size=512M]
    stop_grace_period: 1m
    environment:
      MYSQL_DATABASE: downwind
      MYSQL_USER: downwind
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run deploy/make-env first}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # By TCP, since the server that sets up a new volume answers on its socket alone.
      test: [CMD, mysqladmin, ping, --silent, --host=127.0.0.1, --port=3306]
      interval: 10s
      timeout: 5s
      start_period: 3m

  mosquitto:
    <<: *service
    image: eclipse-mosquitto:2.0
    user: mosquitto
    command: [sh, /mosquitto/config/mosquitto-start]
    environment:
      BROKER_PASSWORD: ${BROKER_PASSWORD:?run deploy/make-env first}
    ports:
      - ${FIELD_ADDRESS:-0.0.0.0}:1884:1883
    volumes:
      - ./deploy/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ./deploy/mosquitto.acl:/mosquitto/config/mosquitto.acl:ro
      - ./deploy/mosquitto-start:/mosquitto/config/mosquitto-start:ro
      - mosquitto:/mosquitto/data
    healthcheck:
      # Never as _downwind, which would take over the server's session and wipe its queued readings.
      test: [CMD-SHELL, 'mosquitto_pub -h 127.0.0.1 -p 1883 -u _health -P "$$BROKER_PASSWORD" -t health -n']
      interval: 30s
      timeout: 5s
      start_period: 30s

  redis:
    <<: *service
    image: redis:7.2
    # Nothing is saved: the server sends again whatever the queue loses.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-env first}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env first}
    healthcheck:
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
      interval: 10s
      timeout: 5s

volumes:
  files:
  mysql:
  mosquitto:
