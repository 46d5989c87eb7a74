apiVersion: v2
name: stream-dedup
description: A near-duplicate filter for Kafka streams, with its index on disk
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
