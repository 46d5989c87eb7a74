image:
  # Required. No image is published: build deploy/Dockerfile and push it to your own registry.
  repository: ""
  tag: ""  # the chart's appVersion if empty
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The number of pods. If null, it is the largest of settings.tasks, settings.shards,
# settings.replicas and 1. With scope `key` the tasks spread, up to a pod for each input partition.
replicaCount: null

# The settings of `stream-dedup run`, spelt as in its TOML file. They go into a ConfigMap.
settings:
  brokers: ""  # required, unless a Secret gives bootstrap.servers
  input_topic: []  # required; names, or patterns such as "^posts-"
  output_topic: ""  # required
  log_format: json
  # window: 7d
  # tasks: 4  # spreads the scopes of `scope: field:NAME`; fixed for the life of the group
  # shards: 4  # spreads the global scope; likewise
  # replicas: 2  # keeps each task's index warm on this many pods; at most replicaCount
  # client: [security.protocol=SASL_SSL, sasl.mechanism=SCRAM-SHA-512]

# Variables whose values come from Secrets.
secretEnv: {}
  # STREAM_DEDUP_X_SASL_PASSWORD: {name: kafka-user, key: password}
  # STREAM_DEDUP_API_TOKEN: {name: dedup-api, key: token}  # turns the routes under /v1 on

# Secrets to mount, each at /etc/secrets/<its name>.
secretFiles: []

# Becomes --memory. The container requests a quarter more, and is limited to that.
memoryMiB: 1024
# A request. There is no limit, which would only throttle a worker that is catching up.
cpu: 1

persistence:
  # Without a volume, each new pod rebuilds its index from the changelog.
  enabled: true
  # settings.max_state_size is nine tenths of this unless you set it.
  # docs/running/deployment.md says how to change it, or the other two, after the install.
  sizeGiB: 10
  storageClass: ""

serviceMonitor:
  enabled: false  # needs the Prometheus Operator
  interval: 30s
  labels: {}

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
nodeSelector: {}
tolerations: []
# Unless this has a podAntiAffinity, the pods prefer different nodes.
affinity: {}
topologySpreadConstraints: []
