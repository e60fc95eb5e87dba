# Set these, the image in the other files and the host in ingress.yaml. Then make three secrets:
#
#   kubectl create secret generic klmcp-cursor --from-literal=KLMCP_CURSOR_KEY="$(openssl rand -hex 32)"
#   kubectl create secret generic klmcp-s3-write --from-env-file=write.env
#   kubectl create secret generic klmcp-s3-read --from-env-file=read.env
#
# Each .env file has AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Only the writer's keys may write.
apiVersion: v1
kind: ConfigMap
metadata:
  name: klmcp
data:
  # `*` is all of lore.
  KLMCP_LISTS: linux-cifs,io-uring
  KLMCP_PUBLISH_URL: s3://BUCKET/klmcp
  KLMCP_PULL_URL: s3://BUCKET/klmcp
  AWS_ENDPOINT_URL: https://s3.example.org
  AWS_REGION: us-east-1
  PUBLIC_HOST: lore.example.org
  # The addresses of the ingress controller's pods; keep it narrow.
  KLMCP_TRUSTED_PROXY: 10.244.0.0/16
