# shellcheck shell=bash source-path=SCRIPTDIR
# compose_inside.sh CGROUP: the part of compose.sh that runs in the throwaway Debian.
set -euo pipefail
cd /check/source/tests/deploy
source expect.sh
source rest.sh
cd ../../deploy

export DOCKER_HOST=unix:///check/engine.sock
export BASE_IMAGE=localhost/base COMPILER_CACHE=localhost/ccache
SERVICES=(executor gateway orchestrator)

# An install looks its registry up for each of hundreds of connections, and some of such a burst
# are lost on the way out. The addresses are slirp4netns's, for its resolver and for this side.
start_name_cache() {
  dnsmasq --no-resolv --no-hosts --server=10.0.2.3 --listen-address=10.0.2.100 --min-cache-ttl=60
  echo "nameserver 10.0.2.100" >/etc/resolv.conf
}

start_engine() {
  # These settings are the whole machine's, and the engine would raise some.
  mount --bind -o ro /proc/sys/kernel /proc/sys/kernel
  dockerd --host "$DOCKER_HOST" --data-root /check/engine --cgroup-parent "$1" \
    >/check/engine.log 2>&1 &
  await "the engine" docker info
  docker import /check/base.tar "$BASE_IMAGE" >/dev/null
  docker import /check/ccache.tar "$COMPILER_CACHE" >/dev/null
}

finish() {
  (($? == 0)) || { tail /check/engine.log && docker compose logs --tail 30; } >&2
  docker compose down --volumes --timeout 1 2>/dev/null
}

up() { docker compose up --wait --wait-timeout 300 "$@"; }

inspect() { docker inspect "$(docker compose ps --quiet "$1")" | jq -r ".[0] | $2"; }

# setting SERVICE KEY: as the running program has it.
setting() {
  local program
  program=$(grep -l "^fixrunner-$1" /proc/[0-9]*/cmdline 2>/dev/null | head -n 1)
  tr '\0' '\n' <"${program%cmdline}environ" | sed -n "s/^$2=//p"
}

# holders KEY: the services that have a value for it.
holders() {
  local service
  for service in "${SERVICES[@]}"; do
    [[ -z $(setting "$service" "$1") ]] || echo "$service"
  done | xargs
}

# grpc METHOD JSON
grpc() {
  grpcurl -plaintext -max-time 600 -H "authorization: Bearer $ACCESS_TOKEN" -d "$2" \
    127.0.0.1:8788 "fixrunner.v1.Orchestrator/$1"
}

expect_confinement() {
  local service
  for service in "${SERVICES[@]}"; do
    expect "the $service is healthy" healthy "$(inspect "$service" .State.Health.Status)"
    expect "the $service is not root, has no capability and cannot gain one" \
      "10001 0000000000000000 1 2" "$(docker compose exec -T "$service" cat /proc/1/status |
        awk '/^(Uid|CapBnd|NoNewPrivs|Seccomp):/ {print $2}' | xargs)"
  done
  expect "two ports are published, on loopback" "gateway 127.0.0.1:8787 orchestrator 127.0.0.1:8788" \
    "$(docker compose ps --format json | jq -r '.Service as $service | .Publishers[]?
      | select(.PublishedPort > 0) | "\($service) \(.URL):\(.PublishedPort)"' | sort | xargs)"
  expect "the gRPC health check can fail" failed \
    "$(docker compose exec -T gateway grpc-health 8787 2>/dev/null || echo failed)"
}

expect_tokens() {
  expect "REST needs a token" 401 \
    "$(curl --silent --output /dev/null --write-out '%{http_code}' "$GATEWAY/api/runs")"
  expect "gRPC needs a token" Unauthenticated \
    "$(ACCESS_TOKEN=wrong grpc ListRuns '{}' 2>&1 | grep -o Unauthenticated)"
  ACCESS_TOKEN=$(docker compose logs | grep -oP 'ACCESS_TOKEN=\K\w+')
  expect "the printed token can be shown again" "$ACCESS_TOKEN" \
    "$(docker compose exec -T gateway cat /tokens/access/token)"
  expect "the executor lacks the access token" "gateway orchestrator" "$(holders ACCESS_TOKEN)"
  expect "the gateway lacks the executor's" "executor orchestrator" "$(holders EXECUTOR_TOKEN)"
}

expect_repairs() {
  expect "curl repairs a fixture" "fixed in sandbox" \
    "$(rest_outcome "$(rest_start invoice-calculator-bug)")"
  local id
  id=$(grpc StartRun '{"run": {"source": {"fixture_id": "markdown-parser-bug"}}}' | jq -r '.[]')
  grpc WatchRun "{\"run_id\": \"$id\"}" >/dev/null
  expect "grpcurl repairs a fixture" VERDICT_FIXED \
    "$(grpc GetRun "{\"run_id\": \"$id\", \"brief\": true}" | jq -r .verdict)"
}

# The fixtures are all for Node.js.
expect_python_repair() {
  local script='mkdir /tmp/sum && cd /tmp/sum
    echo pytest >requirements.txt
    echo "def add(a, b): return a - b" >sums.py
    printf "%s\n" "from sums import add" "def test_add(): assert add(2, 3) == 5" >test_sums.py
    sed "s/a - b/a + b/" sums.py | diff -u --label a/sums.py --label b/sums.py sums.py - |
      fixrunner fix --server orchestrator:8788 --fixrunner-home /tmp/home --patch - --json'
  expect "the command line repairs a Python project" "fixed in sandbox" \
    "$(docker compose exec -T --env ACCESS_TOKEN="$ACCESS_TOKEN" gateway sh -c "$script" | outcome)"
}

expect_settings_and_survival() {
  docker compose down
  printf '%s\n' PORT=9000 MAX_STDIO_BYTES=54321 MODEL_API_KEY=unused >.env
  up
  GATEWAY=http://127.0.0.1:9000
  expect "the token and the history outlive the containers" "fixed fixed fixed" \
    "$(rest /api/runs | jq -r '.runs[].verdict' | xargs)"
  expect ".env gives settings" 54321 "$(rest /api/config | jq .maxStdioBytes)"
  expect "only the orchestrator has the model's key" orchestrator "$(holders MODEL_API_KEY)"
}

is_testing() { rest "/api/runs/$1" | jq --exit-status '.attempts[] | select(.status == "running")'; }

expect_draining() {
  local executor run
  executor=$(docker compose ps --quiet executor)
  # It outlasts the 10 seconds that Docker gives a container by default.
  run=$(rest /api/runs --json '{"source": {"type": "fixture", "fixtureId": "todo-api-bug"},
    "commands": {"install": false, "test": ["node", "-e", "setTimeout(() => {}, 15000)"],
                 "build": false}}' | jq -r .runId)
  await "the run to begin" is_testing "$run"
  docker compose stop executor
  rest "/api/runs/$run/events" >/dev/null
  expect "an executor that is stopped ends its run first" "already_passing 0" \
    "$(rest "/api/runs/$run" | jq -r '"\(.verdict) \(.restarts)"')"
  expect "it exits cleanly" 0 "$(docker inspect --format '{{.State.ExitCode}}' "$executor")"
}

has_executors() { rest /metrics | grep -x "fixrunner_executors{state=\"ready\"} $1"; }

expect_scaling() {
  up --scale executor=3
  await "the orchestrator to find three executors" has_executors 3
  docker kill fixrunner-executor-1 fixrunner-executor-2 >/dev/null
  await "the orchestrator to miss two" has_executors 1
  expect "an executor that was added takes over" "fixed in sandbox" \
    "$(rest_outcome "$(rest_start invoice-calculator-bug)")"
}

start_name_cache
start_engine "$1"
trap finish EXIT
up
expect_confinement
expect_tokens
docker compose exec -T orchestrator fixrunner doctor
expect_repairs
expect_python_repair
expect_ui_and_interpreters
expect_settings_and_survival
expect_draining
expect_scaling
