# The one writer. It alone talks to lore, and it serves nobody.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: klmcp-writer
spec:
  # Never more.
  replicas: 1
  serviceName: klmcp-writer
  selector:
    matchLabels: {app: klmcp-writer}
  template:
    metadata:
      labels: {app: klmcp-writer}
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
        - name: writer
          image: registry.example.org/klmcp:0.1.0
          # A list that fails does not hold back the others' mail.
          command: [tini, -g, --, sh, -c]
          args: ['while true; do klmcp sync; klmcp publish "$KLMCP_PUBLISH_URL"; sleep 600; done']
          envFrom:
            - configMapRef: {name: klmcp}
            - secretRef: {name: klmcp-s3-write}
          resources:
            requests: {cpu: "1", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
        # A replica's server scrubs its own copy. This checks the writer's once a day, and the pod is
        # not ready while a file is damaged. A CronJob could not share the volume from another node.
        - name: verify
          image: registry.example.org/klmcp:0.1.0
          command: [tini, -g, --, sh, -c]
          args:
            - while sleep 3600; do if klmcp verify; then rm -f /tmp/damaged; sleep 82800; else touch /tmp/damaged; fi; done
          envFrom:
            - configMapRef: {name: klmcp}
          readinessProbe:
            exec: {command: [test, "!", -e, /tmp/damaged]}
            periodSeconds: 60
          resources:
            requests: {cpu: 50m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 300Gi}
