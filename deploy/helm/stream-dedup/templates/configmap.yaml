apiVersion: v1
kind: ConfigMap
metadata:
  # Not the bare name, under which the pods of older charts look for their size limit.
  name: {{ include "stream-dedup.name" . }}-settings
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
data:
  settings.toml: |
    {{- include "stream-dedup.settings" . | nindent 4 }}
