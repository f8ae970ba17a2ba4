# Nothing passes but name look-ups and what the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: { app: gateway }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 8787 }]
  egress:
    - to:
        - podSelector:
            matchLabels: { app: orchestrator }
      ports: [{ port: 8788 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: orchestrator
spec:
  podSelector:
    matchLabels: { app: orchestrator }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: gateway }
        - namespaceSelector:
            matchLabels: { fixrunner/grpc-client: "true" }
      ports: [{ port: 8788 }]
  egress:
    - to:
        - podSelector:
            matchLabels: { app: executor }
      ports: [{ port: 8789 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: executor
spec:
  podSelector:
    matchLabels: { app: executor }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: orchestrator }
      ports: [{ port: 8789 }]
---
# Models, git remotes and package registries. One on a private address needs a policy of yours.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: internet
spec:
  podSelector:
    matchExpressions:
      - { key: app, operator: In, values: [orchestrator, executor] }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock:
            cidr: 2000::/3
      ports: [{ port: 80 }, { port: 443 }]
