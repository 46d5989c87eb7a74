{{- /* A lone pod has none: it could only allow everything, or hold its node for ever. */ -}}
{{- if gt (int (include "stream-dedup.pods" .)) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "stream-dedup.name" . }}
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
spec:
  # However many replicas there are, since any two pods may hold copies of one task.
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  # Or two pods that never get ready, as under a wrong setting, would hold their nodes for ever.
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "stream-dedup.selector" . | nindent 6 }}
{{- end }}
