"""The routes under /v1, which ask and change the live index. docs/openapi.yaml describes them."""
