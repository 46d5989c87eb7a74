name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      # .ci/run gets Helm, Compose and actionlint through it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - run: docker compose up --build --wait
      - name: Duplicates reach Prometheus, and Grafana has the dashboard
        run: |
          query='query=sum(stream_dedup_messages_total{status="duplicate"}) > 0'
          until curl -fsS --data-urlencode "$query" 127.0.0.1:9090/api/v1/query | grep value; do
            sleep 2
          done
          curl -fsS -o /dev/null 127.0.0.1:3000/api/dashboards/uid/stream-dedup
        timeout-minutes: 2
      - if: failure()
        run: docker compose logs

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: pypa/cibuildwheel@v4.3.5
        env:
          # The C core keeps to the stable ABI, so this wheel serves Python 3.12 to 3.14 too.
          CIBW_BUILD: cp311-manylinux_* cp311-macosx_*
          CIBW_ARCHS: native
          CIBW_TEST_COMMAND: stream-dedup demo --messages 2000
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error
