{{- $name := include "stream-dedup.name" . }}
{{- $repository := required "set image.repository to where you pushed the image" .Values.image.repository }}
{{- $memory := printf "%dMi" (div (mul .Values.memoryMiB 5) 4) }}
{{- $disk := printf "%dGi" (int .Values.persistence.sizeGiB) }}
{{- include "stream-dedup.checkVolumes" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- include "stream-dedup.labels" . | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ include "stream-dedup.pods" . }}
  # Kafka's group deals out the tasks, so no pod needs to wait for another's restore. Under
  # settings.shards it must not: the head's pod is ready only once every shard answers.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "stream-dedup.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stream-dedup.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/settings: {{ include "stream-dedup.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The links of a Service named stream-dedup would look like STREAM_DEDUP_* settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30  # a worker is gone 25 s after TERM
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "serviceAccountName" "imagePullSecrets" "nodeSelector" "tolerations" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        {{- if not (hasKey (.Values.affinity | default dict) "podAntiAffinity") }}
        # Only preferred: a pod with no node left to go to would stop every further drain.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "stream-dedup.selector" . | nindent 20 }}
        {{- end }}
      containers:
        - name: stream-dedup
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --config=/etc/stream-dedup/settings.toml
            - --state-dir=/var/lib/stream-dedup
            - --memory={{ int .Values.memoryMiB }}MiB
            - --http=0.0.0.0:9464
            {{- if not (hasKey (.Values.secretEnv | default dict) "STREAM_DEDUP_MAX_STATE_SIZE") }}
            # Not in the ConfigMap, which an upgrade changes even if this object is then refused.
            - {{ print "--max-state-size=" (include "stream-dedup.sizeLimit" .) | quote }}
            {{- end }}
          {{- with .Values.secretEnv }}
          env:
            {{- range $variable, $source := . }}
            - name: {{ $variable | quote }}
              valueFrom:
                secretKeyRef:
                  {{- toYaml $source | nindent 18 }}
            {{- end }}
          {{- end }}
          ports:
            - name: http
              containerPort: 9464
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: {{ .Values.cpu | quote }}
              memory: {{ $memory }}
              {{- if not .Values.persistence.enabled }}
              ephemeral-storage: {{ $disk }}
              {{- end }}
            limits:
              memory: {{ $memory }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # So that `kubectl describe pod` shows why a worker stopped.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: state, mountPath: /var/lib/stream-dedup}
            - {name: settings, mountPath: /etc/stream-dedup, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- range $number, $secret := .Values.secretFiles }}
            - {name: secret-{{ $number }}, mountPath: /etc/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ $name }}-settings
        - name: tmp
          emptyDir: {}
        {{- range $number, $secret := .Values.secretFiles }}
        - name: secret-{{ $number }}
          secret:
            secretName: {{ $secret | quote }}
        {{- end }}
  {{- if not .Values.persistence.enabled }}
        - name: state
          emptyDir:
            sizeLimit: {{ $disk }}
  {{- else }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ $disk }}
  {{- end }}
