apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "stream-dedup.name" . }}
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
data:
  settings.toml: |
    {{- include "stream-dedup.settings" . | nindent 4 }}
