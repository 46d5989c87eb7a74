"""The routes under /v1, which ask and change the live index. See docs/reference/openapi.yaml."""
