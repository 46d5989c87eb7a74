{{- if gt (int (include "stream-dedup.pods" .)) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "stream-dedup.name" . }}
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "stream-dedup.selector" . | nindent 6 }}
{{- end }}
