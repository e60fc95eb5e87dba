# One machine: a writer and a server on one volume, for nginx on the host.
#
#   KLMCP_LISTS=linux-cifs KLMCP_CURSOR_KEY=$(openssl rand -hex 32) docker compose up --build
name: klmcp

x-common: &common
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  sync:
    <<: *common
    command: [sync, --watch]
    environment:
      KLMCP_LISTS: ${KLMCP_LISTS:?name the lists to follow}
    volumes: ["data:/data"]
    cpu_shares: 200

  server:
    <<: *common
    environment:
      KLMCP_CURSOR_KEY: ${KLMCP_CURSOR_KEY:?give a secret that signs cursors}
      KLMCP_ALLOWED_HOST: ${KLMCP_ALLOWED_HOST:-}
      # Connections from the host arrive from the network's gateway.
      KLMCP_TRUSTED_PROXY: 172.28.64.1
    volumes: ["data:/data:ro"]
    ports: ["127.0.0.1:8642:8642"]
    stop_grace_period: 20s
    healthcheck:
      test: [CMD, curl, --silent, --fail, "http://127.0.0.1:8642/readyz"]
      interval: 30s
      timeout: 5s

  # Checks every file once a day, and is unhealthy while one is damaged. Its log has the remedy.
  verify:
    <<: *common
    entrypoint: [tini, -g, --, sh, -c]
    command:
      - while sleep 3600; do if klmcp verify; then rm -f /tmp/damaged; sleep 82800; else touch /tmp/damaged; fi; done
    volumes: ["data:/data:ro"]
    network_mode: none
    cpu_shares: 100
    healthcheck:
      test: [CMD, test, "!", -e, /tmp/damaged]
      interval: 1m

networks:
  default:
    ipam:
      config:
        - {subnet: 172.28.64.0/24, gateway: 172.28.64.1}

volumes:
  data:
