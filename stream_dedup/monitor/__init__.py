"""What operators see: metrics, health checks, the live page and the log."""
