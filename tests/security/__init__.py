"""TLS, SASL and ACLs, on one broker that stops when these tests end."""
