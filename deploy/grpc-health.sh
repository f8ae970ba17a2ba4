#!/usr/bin/env bash
# grpc-health PORT: succeeds if the gRPC health service on that port of loopback says SERVING.
set -euo pipefail

# A gRPC message is a flag byte, four bytes of length and a protobuf. The request is empty.
serving=' 00 00 00 00 02 08 01'
answer=$(head -c 5 /dev/zero |
  curl --silent --show-error --noproxy '*' --http2-prior-knowledge --data-binary @- \
    --header 'content-type: application/grpc' --header 'te: trailers' \
    "http://127.0.0.1:$1/grpc.health.v1.Health/Check" | od -An -tx1)
[[ $answer == "$serving" ]]
