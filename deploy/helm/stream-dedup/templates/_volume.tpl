{{/* --max-state-size. It is for one copy of the whole index. Any pod may be dealt every task, but
none gets two copies of one, so neither the number of pods nor settings.replicas comes into it. */}}
{{- define "stream-dedup.sizeLimit" -}}
{{- $given := .Values.settings.max_state_size -}}
{{- if not $given -}}
{{- div (mul .Values.persistence.sizeGiB 1024 9) 10 -}}MiB
{{- else if kindIs "string" $given -}}
{{- $given -}}
{{- else -}}
{{- int64 $given -}}
{{- end -}}
{{- end }}

{{/* Takes a quantity as the API server writes it, which turns 2048Gi into 2Ti. */}}
{{- define "stream-dedup.bytes" -}}
{{- $units := dict "" 1 "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "P" 1e15 -}}
{{- $units = merge $units (dict "Ki" 0x400 "Mi" 0x100000 "Gi" 0x40000000 "Ti" 0x10000000000 "Pi" 0x4000000000000) -}}
{{- $unit := regexFind "[A-Za-z]*$" . -}}
{{- mulf (trimSuffix $unit .) (get $units $unit) | int64 -}}
{{- end }}

{{/* Stops an install or upgrade that the cluster's volumes do not fit, before anything is applied.
`helm template` sees no cluster, and so checks nothing. */}}
{{- define "stream-dedup.checkVolumes" -}}
{{- $name := include "stream-dedup.name" . -}}
{{- $wanted := .Values.persistence -}}
{{- $bytes := mul $wanted.sizeGiB 0x40000000 -}}
{{- $advice := "See \"Growing the volumes\" in docs/running/deployment.md" -}}

{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name -}}
{{- $fixed := printf "cannot change while the StatefulSet %s exists. %s" $name $advice -}}
{{- if eq (empty .spec.volumeClaimTemplates) $wanted.enabled -}}
{{- fail (print "persistence.enabled " $fixed) -}}
{{- end -}}
{{- range .spec.volumeClaimTemplates -}}
{{- $size := .spec.resources.requests.storage -}}
{{- if ne (include "stream-dedup.bytes" $size | int64) $bytes -}}
{{- fail (printf "persistence.sizeGiB was %s, and %s" $size $fixed) -}}
{{- end -}}
{{- if ne (default "" .spec.storageClassName) (default "" $wanted.storageClass) -}}
{{- fail (print "persistence.storageClass " $fixed) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- /* A claim outlives its StatefulSet, and the next one takes it whatever its size. */ -}}
{{- if $wanted.enabled -}}
{{- range until (int (include "stream-dedup.pods" .)) -}}
{{- with lookup "v1" "PersistentVolumeClaim" $.Release.Namespace (printf "state-%s-%d" $name .) -}}
{{- $size := dig "status" "capacity" "storage" .spec.resources.requests.storage . -}}
{{- if lt (include "stream-dedup.bytes" $size | int64) $bytes -}}
{{- fail (printf "the claim %s has %s, which is less than persistence.sizeGiB. %s" .metadata.name $size $advice) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end }}
