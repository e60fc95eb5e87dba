# Read-only replicas, each with a copy of its own: kubectl scale statefulset klmcp --replicas N
# The sizes are for all of lore.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: klmcp
spec:
  replicas: 2
  serviceName: klmcp
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: klmcp}
  template:
    metadata:
      labels: {app: klmcp}
    spec:
      # A service named klmcp would set KLMCP_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: registry.example.org/klmcp:0.1.0
          args: [serve, --http]
          envFrom:
            - configMapRef: {name: klmcp}
            # One key for all, so that a cursor from one replica works on the next.
            - secretRef: {name: klmcp-cursor}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # Prometheus asks by the pod's address; with IPv6, put that in brackets.
            - {name: KLMCP_ALLOWED_HOST, value: "$(PUBLIC_HOST),$(POD_IP)"}
            # The ingress does not pass /metrics on.
            - {name: KLMCP_PUBLIC_METRICS, value: "true"}
          ports:
            - {name: http, containerPort: 8642}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # It fails until the first pull is complete.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # For the ingress to learn that this pod is going.
            preStop:
              exec: {command: [sleep, "10"]}
          # No limit: the page cache counts toward it, and that is where the index lives.
          resources:
            requests: {cpu: "2", memory: 28Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
        - name: pull
          image: registry.example.org/klmcp:0.1.0
          args: [pull, "$(KLMCP_PULL_URL)", --watch]
          envFrom:
            - configMapRef: {name: klmcp}
            - secretRef: {name: klmcp-s3-read}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 250Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: klmcp
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: klmcp}
