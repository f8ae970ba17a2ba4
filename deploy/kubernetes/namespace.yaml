apiVersion: v1
kind: Namespace
metadata:
  name: fixrunner
  labels:
    # For the executor's seccomp and AppArmor settings. The other pods meet `restricted`.
    pod-security.kubernetes.io/enforce: privileged
