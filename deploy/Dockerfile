# From the repository's root: docker build -f deploy/Dockerfile -t stream-dedup .
FROM python:3.13.11-slim-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
WORKDIR /src
COPY LICENSE MANIFEST.in README.md constraints.txt pyproject.toml setup.py ./
COPY stream_dedup stream_dedup
RUN python -m venv /opt/stream-dedup \
    && /opt/stream-dedup/bin/pip install --no-cache-dir --constraint constraints.txt \
        ".[bluesky,msk,parquet,registry]"

FROM python:3.13.11-slim-bookworm
# A new Docker volume takes its owner from this directory.
RUN groupadd --gid 10001 stream-dedup \
    && useradd --uid 10001 --gid 10001 --no-create-home stream-dedup \
    && install --directory --owner 10001 --group 10001 /var/lib/stream-dedup
COPY --from=build /opt/stream-dedup /opt/stream-dedup
ENV PATH=/opt/stream-dedup/bin:$PATH
# By number, which is what Kubernetes' runAsNonRoot can check.
USER 10001:10001
WORKDIR /var/lib/stream-dedup
EXPOSE 9464
ENTRYPOINT ["stream-dedup"]
CMD ["--help"]
