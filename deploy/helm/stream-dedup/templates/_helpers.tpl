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

{{/* How many pods settings.tasks or settings.shards can keep busy. */}}
{{- define "stream-dedup.seats" -}}
{{- max 1 (int .Values.settings.tasks) (int .Values.settings.shards) -}}
{{- end }}

{{- define "stream-dedup.pods" -}}
{{- $replicas := int .Values.settings.replicas -}}
{{- if kindIs "invalid" .Values.replicaCount -}}
{{- max (include "stream-dedup.seats" .) $replicas -}}
{{- else if and .Values.replicaCount (lt (int .Values.replicaCount) $replicas) -}}
{{- fail (printf "settings.replicas is %d, but replicaCount gives only %d pod(s), and each copy of the index needs a pod of its own" $replicas (int .Values.replicaCount)) -}}
{{- else -}}
{{- int .Values.replicaCount -}}
{{- end -}}
{{- end }}

{{/* Takes the values. A scope that comes from a Secret is left for the pod to judge. */}}
{{- define "stream-dedup.checkDivision" -}}
{{- $scopes := .settings.scope | default "global" | toStrings -}}
{{- $hasField := contains "field:" (join " " $scopes) -}}
{{- $isKnown := not (hasKey (.secretEnv | default dict) "STREAM_DEDUP_SCOPE") -}}
{{- $hasTasks := gt (int .settings.tasks) 1 -}}
{{- $hasShards := gt (int .settings.shards) 0 -}}
{{- if and $hasTasks $hasShards -}}
{{- fail "set only one of settings.tasks, for scope field:NAME, and settings.shards, for the global scope" -}}
{{- end -}}
{{- if and $isKnown (or $hasTasks $hasShards) (has "key" $scopes) -}}
{{- fail "scope key has a task for each input partition, so leave out settings.tasks and settings.shards" -}}
{{- end -}}
{{- if and $isKnown $hasTasks (not $hasField) -}}
{{- fail "settings.tasks spreads the scopes of scope field:NAME. For the global one, use settings.shards" -}}
{{- end -}}
{{- if and $isKnown $hasShards $hasField -}}
{{- fail "settings.shards spreads the global scope. For scope field:NAME, use settings.tasks" -}}
{{- end -}}
{{- if and $hasShards (eq (toString .settings.guarantee) "at-least-once") -}}
{{- fail "settings.shards needs the guarantee exactly-once" -}}
{{- end -}}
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
{{- range concat (default list $settings.client) (default list $settings.registry_property) -}}
{{- $name := splitList "=" . | first | trim -}}
{{- if regexMatch "(password|secret|token|user\\.info|passphrase|key\\.pem|(jaas|oauthbearer)\\.config)$" $name -}}
{{- fail (printf "%s would be readable in a ConfigMap: give it through secretEnv" $name) -}}
{{- end -}}
{{- end -}}
{{- if hasKey $settings "api_token" -}}
{{- fail "api_token would be readable in a ConfigMap: give it through secretEnv, as STREAM_DEDUP_API_TOKEN" -}}
{{- end -}}
{{- if regexMatch "://[^/]*@" (default "" $settings.schema_registry) -}}
{{- fail "schema_registry's password would be readable in a ConfigMap: give it through secretEnv" -}}
{{- end -}}
{{- include "stream-dedup.checkDivision" .Values -}}
{{- omit $settings "max_state_size" | toToml -}}
{{- end }}
