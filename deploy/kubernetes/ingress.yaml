apiVersion: v1
kind: Service
metadata:
  name: klmcp
spec:
  selector: {app: klmcp}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# The controller must set X-Forwarded-For, take bodies of 2 MB, and log none.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: klmcp
spec:
  tls:
    - {hosts: [lore.example.org], secretName: klmcp-tls}
  rules:
    - host: lore.example.org
      http:
        paths:
          - path: /mcp
            pathType: Exact
            backend:
              service: {name: klmcp, port: {name: http}}
          - path: /status
            pathType: Exact
            backend:
              service: {name: klmcp, port: {name: http}}
