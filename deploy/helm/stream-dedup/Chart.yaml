apiVersion: v2
name: stream-dedup
description: A near-duplicate filter for Kafka streams, with its index on disk
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
