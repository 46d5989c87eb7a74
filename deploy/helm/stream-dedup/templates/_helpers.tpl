{{/* Also Prometheus' job, in which the alerts look for "stream-dedup". At most 52 characters,
which is all that a StatefulSet's pods can take. */}}
{{- define "stream-dedup.name" -}}
{{- $release := .Release.Name | replace "." "-" -}}
{{- $name := hasPrefix "stream-dedup" $release | ternary $release (print "stream-dedup-" $release) -}}
{{- if gt (len $name) 52 -}}
{{- fail (printf "the name %s is over 52 characters: choose a shorter release name" $name) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "stream-dedup.selector" -}}
app.kubernetes.io/name: stream-dedup
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stream-dedup.labels" -}}
{{ include "stream-dedup.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The TOML file. What is sure to fail in the pod, or to leak, fails here instead. */}}
{{- define "stream-dedup.settings" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- if not (and $settings.input_topic $settings.output_topic) -}}
{{- fail "set settings.input_topic and settings.output_topic" -}}
{{- end -}}
{{- if not (or $settings.brokers $settings.client_file .Values.secretEnv) -}}
{{- fail "set settings.brokers" -}}
{{- end -}}
{{- range $name := list "memory" "state_dir" "http" -}}
{{- if hasKey $settings $name -}}
{{- fail (printf "the chart sets settings.%s: see memoryMiB and persistence" $name) -}}
{{- end -}}
{{- end -}}
{{- range $settings.client -}}
{{- $name := splitList "=" . | first | trim -}}
{{- if regexMatch "(password|secret|passphrase|key\\.pem|(jaas|oauthbearer)\\.config)$" $name -}}
{{- fail (printf "%s would be readable in a ConfigMap: give it through secretEnv" $name) -}}
{{- end -}}
{{- end -}}
{{- if hasKey $settings "api_token" -}}
{{- fail "api_token would be readable in a ConfigMap: give it through secretEnv, as STREAM_DEDUP_API_TOKEN" -}}
{{- end -}}
{{- if regexMatch "://[^/]*@" (default "" $settings.schema_registry) -}}
{{- fail "schema_registry's password would be readable in a ConfigMap: give it through secretEnv" -}}
{{- end -}}
{{- if not $settings.max_state_size -}}
{{- $mebibytes := div (mul .Values.persistence.sizeGiB 1024 9) 10 -}}
{{- $_ := set $settings "max_state_size" (printf "%dMiB" $mebibytes) -}}
{{- end -}}
{{- toToml $settings -}}
{{- end }}
