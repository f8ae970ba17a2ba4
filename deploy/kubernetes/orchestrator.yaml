apiVersion: v1
kind: Service
metadata:
  name: orchestrator
spec:
  selector: { app: orchestrator }
  ports:
    - { name: grpc, port: 8788, targetPort: grpc, appProtocol: kubernetes.io/h2c }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orchestrator
spec:
  # It owns the database, so there is only ever one.
  replicas: 1
  serviceName: orchestrator
  selector:
    matchLabels: { app: orchestrator }
  template:
    metadata:
      labels: { app: orchestrator }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: orchestrator
          image: fixrunner
          args: [fixrunner-orchestrator]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: tokens }
            - secretRef: { name: orchestrator-keys, optional: true }
          env:
            # The volume's own root belongs to root.
            - { name: FIXRUNNER_HOME, value: /data/fixrunner }
            - { name: GRPC_LISTEN, value: "0.0.0.0:8788" }
            - { name: EXECUTORS, value: "executor:8789" }
          ports:
            - { name: grpc, containerPort: 8788 }
          # A migration of the database comes before the listener.
          startupProbe:
            grpc: { port: 8788 }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: { port: 8788 }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: { port: 8788 }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
