"""What is served at each path."""

import json
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from importlib.resources import files

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.health import Health
from stream_dedup.monitor.live import Live
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.monitor.reply import Reply, Routes
from stream_dedup.version import VERSION

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"
_PAGE = files("stream_dedup.monitor.page")


def routes(metrics: Metrics, health: Health, live: Live, title: str, api: Api | None) -> Routes:
    """The paths under /page/ are the live page's own, and no interface."""
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)

    def probe(passes: bool) -> Reply:
        status = HTTPStatus.OK if passes else HTTPStatus.SERVICE_UNAVAILABLE
        return Reply(f"{health.state}\n".encode(), status=status)

    def page_data() -> Reply:
        view = live.view() | {"title": title, "version": VERSION, "state": health.state}
        view["trouble"] = (trouble := health.trouble) and trouble._asdict()
        view["feed_time"] = metrics.status.feed_time_ms
        view["api"] = api and {"scopes": api.scopes}
        return Reply(json.dumps(view).encode(), "application/json")

    return {
        "/healthz": lambda: probe(health.is_live),
        "/readyz": lambda: probe(health.is_ready),
        "/metrics": lambda: Reply(generate_latest(registry), _EXPOSITION),
        "/": _asset("index.html", "text/html"),
        **_page_files(".css", "text/css"),
        **_page_files(".js", "text/javascript"),
        "/page/data": page_data,
    }


def _page_files(suffix: str, content_type: str) -> Routes:
    names = (each.name for each in _PAGE.iterdir() if each.name.endswith(suffix))
    return {f"/page/{name}": _asset(name, content_type) for name in names}


def _asset(name: str, content_type: str) -> Callable[[], Reply]:
    return partial(Reply, _PAGE.joinpath(name).read_bytes(), f"{content_type}; charset=utf-8")
