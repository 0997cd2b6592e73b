# A shared cluster on one machine. `make up` makes its password, key and certificate, and starts it.
# docs/reference/team.md says how to use it.
name: starter

x-password: &password ${POSTGRES_PASSWORD:?run make up, which makes one}
# Every local user can reach a container's ports, so Temporal asks for a certificate. All who may use the cluster share one.
x-certificate: &certificate ${CERTIFICATE_BASE64:?run make up, which makes one}
x-private-key: &private-key ${PRIVATE_KEY_BASE64:?run make up, which makes one}
x-client: &client
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: ${CERTIFICATE:?run make up, which makes one}
  TEMPORAL_TLS_CLIENT_CERT_DATA: ${CERTIFICATE}
  TEMPORAL_TLS_CLIENT_KEY_DATA: ${PRIVATE_KEY}

services:
  postgres:
    image: postgres:16.10-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  # Makes Temporal's tables, or brings them up to date.
  schema:
    image: temporalio/admin-tools:1.32.1
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: *password
    command:
      - sh
      - -ec
      - |
        prepare() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-name "postgresql/v12/$$2"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      TEMPORAL_TLS_REQUIRE_CLIENT_AUTH: "true"
      TEMPORAL_TLS_SERVER_CA_CERT_DATA: *certificate
      TEMPORAL_TLS_CLIENT1_CA_CERT_DATA: *certificate
      TEMPORAL_TLS_CLIENT2_CA_CERT_DATA: *certificate
      TEMPORAL_TLS_SERVER_CERT_DATA: *certificate
      TEMPORAL_TLS_SERVER_KEY_DATA: *private-key
      TEMPORAL_TLS_FRONTEND_CERT_DATA: *certificate
      TEMPORAL_TLS_FRONTEND_KEY_DATA: *private-key
      TEMPORAL_TLS_INTERNODE_SERVER_NAME: temporal
      TEMPORAL_TLS_FRONTEND_SERVER_NAME: temporal
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    configs:
      - {source: tuning, target: /etc/temporal/tuning.yaml}
    ports:
      - 127.0.0.1:7233:7233

  namespace:
    image: temporalio/admin-tools:1.32.1
    depends_on: [temporal]
    environment: *client
    command:
      - sh
      - -ec
      - |
        for try in $$(seq 120); do
          temporal operator namespace describe --namespace default && exit
          temporal operator namespace create --namespace default --retention 2160h || sleep 1
        done
        exit 1

  # Temporal's UI has no login without an identity provider, so it starts only if asked for.
  ui:
    profiles: [ui]
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_TLS_CA_DATA: *certificate
      TEMPORAL_TLS_CERT_DATA: *certificate
      TEMPORAL_TLS_KEY_DATA: *private-key
      TEMPORAL_TLS_ENABLE_HOST_VERIFICATION: "true"
      TEMPORAL_TLS_SERVER_NAME: temporal
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_HIDE_WORKFLOW_QUERY_ERRORS: "true"
    ports:
      - 127.0.0.1:8233:8080

  worker:
    build: .
    restart: unless-stopped
    init: true
    # The store is a folder that only its owner can read.
    user: ${STARTER_USER:?run make up, which sets it}
    depends_on:
      namespace: {condition: service_completed_successfully}
    command: [worker, --listen, "0.0.0.0:9464", --drain, 10m]
    stop_grace_period: 11m
    environment:
      <<: *client
      STARTER_STORE: /store
      STARTER_KEY_FILE: /key
    volumes:
      - ./.cluster/store:/store
      - ./.cluster/key:/key:ro
      - ./.cluster/worker:/home/starter
    configs:
      - {source: accounts, target: /etc/passwd}
    ports:
      - 127.0.0.1:9464:9464

configs:
  # ssh, and git through it, refuse to run as a user id that has no account, and look for keys in its home.
  accounts:
    content: |
      starter:x:${STARTER_USER}::/home/starter:/bin/sh
      root:x:0:0::/root:/bin/sh
  tuning:
    content: |
      frontend.enableServerVersionCheck: [{value: false}]
      matching.numTaskqueueReadPartitions: [{value: 1}]
      matching.numTaskqueueWritePartitions: [{value: 1}]
      history.transferProcessorMaxPollRPS: [{value: 2000}]
      history.timerProcessorMaxPollRPS: [{value: 2000}]

volumes:
  postgres:
