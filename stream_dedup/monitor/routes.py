"""What is served at each path."""

import json
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from importlib.resources import files

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from stream_dedup.monitor.health import Health
from stream_dedup.monitor.live import Live
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.monitor.reply import Reply, Routes
from stream_dedup.version import VERSION

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


def routes(metrics: Metrics, health: Health, live: Live, title: str) -> Routes:
    """The paths under /page/ are the live page's own, and no interface."""
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)

    def probe(passes: bool) -> Reply:
        status = HTTPStatus.OK if passes else HTTPStatus.SERVICE_UNAVAILABLE
        return Reply(f"{health.state}\n".encode(), status=status)

    def page_data() -> Reply:
        view = live.view() | {"title": title, "version": VERSION, "state": health.state}
        return Reply(json.dumps(view).encode(), "application/json")

    return {
        "/healthz": lambda: probe(health.is_live),
        "/readyz": lambda: probe(health.is_ready),
        "/metrics": lambda: Reply(generate_latest(registry), _EXPOSITION),
        "/": _asset("index.html", "text/html"),
        "/page/style.css": _asset("style.css", "text/css"),
        "/page/main.js": _asset("main.js", "text/javascript"),
        "/page/chart.js": _asset("chart.js", "text/javascript"),
        "/page/diff.js": _asset("diff.js", "text/javascript"),
        "/page/data": page_data,
    }


def _asset(name: str, content_type: str) -> Callable[[], Reply]:
    body = files("stream_dedup.monitor.page").joinpath(name).read_bytes()
    return partial(Reply, body, f"{content_type}; charset=utf-8")
