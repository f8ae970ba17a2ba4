#!/usr/bin/env bash
# Applies deploy/kubernetes to an API server of its own on loopback. Its controllers make the pods,
# but it has no node, so none of them runs.
set -euo pipefail
source tests/deploy/expect.sh

scratch=$(mktemp -d)
servers=()
clear_away() {
  (($? == 0)) || tail -n 5 "$scratch"/*.log >&2
  kill -KILL "${servers[@]}" 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$scratch"
}
trap clear_away EXIT

kubectl() { command kubectl --kubeconfig "$scratch/config" --cache-dir "$scratch/cache" "$@"; }

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

start() {
  "$@" >"$scratch/$1.log" 2>&1 &
  servers+=($!)
}

start_control_plane() {
  local etcd peer port token
  etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$scratch/tokens.csv"
  openssl genrsa -out "$scratch/accounts.key" 2048
  start etcd --data-dir "$scratch/etcd" --listen-client-urls "$etcd" \
    --advertise-client-urls "$etcd" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  start kube-apiserver --etcd-servers "$etcd" --cert-dir "$scratch" --secure-port "$port" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --token-auth-file "$scratch/tokens.csv" --authorization-mode RBAC \
    --service-cluster-ip-range 192.0.2.0/24 --service-account-issuer check \
    --service-account-key-file "$scratch/accounts.key" \
    --service-account-signing-key-file "$scratch/accounts.key"
  {
    kubectl config set-cluster check --server "https://127.0.0.1:$port" \
      --certificate-authority "$scratch/apiserver.crt"
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context check --cluster check --user admin --namespace fixrunner
    kubectl config use-context check
  } >/dev/null
  await "the API server" kubectl get --raw /readyz
  start kube-controller-manager --kubeconfig "$scratch/config" --secure-port 0 \
    --leader-elect=false \
    --controllers deployment,replicaset,statefulset,serviceaccount,horizontalpodautoscaling
}

# get KIND FILTER: the filter's words for each object, sorted and each once.
get() { kubectl get "$1" --output json | jq -r ".items[] | $2" | sort -u | xargs; }

pods() { kubectl get pods --output json | jq -r '.items[].metadata.labels.app' | sort | xargs; }

has_all_pods() { [[ $(pods) == "executor executor gateway gateway orchestrator" ]]; }

# reached_by SERVICE: each kind of pod that it selects, with the number of its target port there.
reached_by() {
  kubectl get service,pods --output json | jq -r --arg name "$1" '
    (.items[] | select(.kind == "Service" and .metadata.name == $name).spec) as $service
    | .items[] | select(.kind == "Pod" and (.metadata.labels | contains($service.selector)))
    | .spec.containers[0] | .name as $pod
    | .ports[] | select(.name == $service.ports[0].targetPort) | "\($pod):\(.containerPort)"' |
    sort -u
}

# callers_of APP: the kinds of pod that the policies let in, each with the port.
callers_of() {
  get networkpolicies "select(.spec.podSelector.matchLabels.app == \"$1\") | .spec.ingress[]
    | \"\(.from[].podSelector.matchLabels.app // empty):\(.ports[].port)\""
}

# breaches LEVEL: the kinds of pod that the API server finds below that Pod Security Standard.
breaches() {
  kubectl label --dry-run=server --overwrite namespace fixrunner \
    "pod-security.kubernetes.io/enforce=$1" 2>&1 |
    grep -oP '^Warning: \K(executor|gateway|orchestrator)' | sort -u | xargs
}

unknown_settings() {
  local key variables literals
  variables=$(get pods '.spec.containers[].env[]?.name') literals=$(get configmaps '.data | keys[]')
  for key in ${variables:-no-variable-was-found} ${literals:-no-literal-was-found}; do
    grep -q "^#$key=" .env.example || echo "$key"
  done
}

apply() { kubectl apply --validate=strict --warnings-as-errors "$@"; }

start_control_plane
apply --kustomize deploy/kubernetes
expect "a misspelt field would have been refused" 'unknown field "spec.maxReplica"' \
  "$(kubectl kustomize deploy/kubernetes | sed s/maxReplicas/maxReplica/ |
    apply --dry-run=server --filename - 2>&1 | grep -o 'unknown field "[^"]*"' | head -n 1)"
await "the pods, of which the autoscaler adds one" has_all_pods
expect "the executors' Service is headless" None \
  "$(kubectl get service executor --output 'jsonpath={.spec.clusterIP}')"
for target in executor:8789 gateway:8787 orchestrator:8788; do
  expect "a Service leads to $target" "$target" "$(reached_by "${target%:*}")"
done
expect "only the orchestrator may call an executor" orchestrator:8789 "$(callers_of executor)"
expect "the gateway may call the orchestrator" gateway:8788 "$(callers_of orchestrator)"
expect "the server kept what the sandbox needs" "false Unmasked" "$(get pods \
  'select(.metadata.labels.app == "executor").spec
   | "\(.hostUsers) \(.containers[0].securityContext.procMount)"')"
expect "the other pods meet the restricted standard" executor "$(breaches restricted)"
expect "every variable is a setting" "" "$(unknown_settings)"
echo "The manifests are valid."
