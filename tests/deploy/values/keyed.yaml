# Several inputs spread over workers, with no volumes, and every means of placing a pod.
image: {repository: example/stream-dedup, tag: 7, pullPolicy: Always}
imagePullSecrets: [{name: registry}]
replicaCount: 4
settings:
  brokers: one:9092,two:9092
  input_topic: [posts, comments]
  output_topic: tagged
  duplicates_topic: reposts
  scope: key
  k: 3
  s: 16
  m: 1
  seed: 123456789
  distinct_numbers: true
  max_state_size: 2000000000
memoryMiB: 256
cpu: 500m
persistence: {enabled: false, sizeGiB: 3}
secretFiles: [one, two]
serviceAccountName: dedup
podAnnotations: {team: "news: desk"}
podLabels: {team: news}
nodeSelector: {disk: ssd}
tolerations: [{key: streams, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
