# `docker compose up` in this folder. Settings go in a .env file here, which is optional.
name: fixrunner

x-service: &service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: [BASE_IMAGE, COMPILER_CACHE, TOOLCHAINS]
  env_file:
    - path: .env
      required: false
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  logging:
    driver: local

# Every service reads .env, so each secret is blanked and then given back to those that own it.
x-no-secrets: &no-secrets
  ACCESS_TOKEN: ""
  EXECUTOR_TOKEN: ""
  ANTHROPIC_API_KEY: ""
  OPENAI_API_KEY: ""
  MODEL_API_KEY: ""
  TENSORLAKE_API_KEY: ""

x-health: &health
  interval: 5s
  timeout: 5s
  start_period: 60s

services:
  gateway:
    <<: *service
    command: [start-service, gateway]
    environment:
      <<: *no-secrets
      ACCESS_TOKEN: ${ACCESS_TOKEN:-}
      HOST: 0.0.0.0
      PORT: 8787
      ORCHESTRATOR_ADDRESS: orchestrator:8788
    ports: ["127.0.0.1:${PORT:-8787}:8787"]
    networks: [front]
    volumes: ["access-token:/tokens/access"]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8787/ready"]
    depends_on:
      orchestrator: { condition: service_healthy }

  orchestrator:
    <<: *service
    command: [start-service, orchestrator]
    environment:
      <<: *no-secrets
      ACCESS_TOKEN: ${ACCESS_TOKEN:-}
      EXECUTOR_TOKEN: ${EXECUTOR_TOKEN:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      MODEL_API_KEY: ${MODEL_API_KEY:-}
      GRPC_LISTEN: 0.0.0.0:8788
      EXECUTORS: executor:8789
    ports: ["127.0.0.1:${GRPC_PORT:-8788}:8788"]
    networks: [front, back]
    volumes: ["data:/data", "access-token:/tokens/access", "executor-token:/tokens/executor"]
    healthcheck:
      <<: *health
      test: [CMD, grpc-health, "8788"]
    depends_on:
      executor: { condition: service_healthy }

  executor:
    <<: *service
    command: [start-service, executor]
    environment:
      <<: *no-secrets
      EXECUTOR_TOKEN: ${EXECUTOR_TOKEN:-}
      TENSORLAKE_API_KEY: ${TENSORLAKE_API_KEY:-}
      EXECUTOR_LISTEN: 0.0.0.0:8789
    networks: [back]
    volumes: ["workspaces:/data", "executor-token:/tokens/executor"]
    # What bubblewrap needs. It needs no capability.
    security_opt:
      - no-new-privileges
      - seccomp=./executor-seccomp.json # Docker's own filter refuses new namespaces,
      - apparmor=unconfined # its AppArmor profile refuses mounts,
      - systempaths=unconfined # and the kernel gives no new /proc while it hides parts of this one.
    # Longer than EXECUTOR_DRAIN_SECONDS.
    stop_grace_period: 75s
    healthcheck:
      <<: *health
      test: [CMD, grpc-health, "8789"]

networks:
  front:
  back:

volumes:
  data:
  workspaces:
  access-token:
  executor-token:
