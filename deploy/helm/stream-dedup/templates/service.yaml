apiVersion: v1
kind: Service
metadata:
  name: {{ include "stream-dedup.name" . }}
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # A pod is not ready while it restores, which is when its metrics are most wanted.
  publishNotReadyAddresses: true
  selector:
    {{- include "stream-dedup.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 9464
      targetPort: http
