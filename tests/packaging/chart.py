"""`make check-chart`: Helm against Kubernetes' own API server, controllers and scheduler.

The tests report what a kubelet or a storage driver would: that a pod is ready, or a claim's size.
"""

import json
import uuid

import pytest

from tests.deploy.helpers import CHART
from tests.deploy.test_chart import VALUES, parse
from tests.kafka.harness import wait_until
from tests.packaging.control_plane import ControlPlane

NAME = "stream-dedup-news"
GIB = 2**30
# The first node is so large that the scheduler would put every pod there, if left to itself.
NODES = {"large": 1000, "small-1": 2, "small-2": 2}


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        growing = {"provisioner": "example.com/disk", "allowVolumeExpansion": True}
        create(plane, "storage.k8s.io/v1", "StorageClass", {"name": "growing"}, **growing)
        yield plane


def create(plane, version, kind, metadata, **rest):
    resource = {"apiVersion": version, "kind": kind, "metadata": metadata, **rest}
    plane.call("kubectl", "create", "-f", "-", input=json.dumps(resource))


class Release:
    """In a namespace of its own, which admits only restricted pods."""

    def __init__(self, plane, folder):
        self.plane, self.values = plane, VALUES["least"]
        self._folder, self._namespace = folder, uuid.uuid4().hex
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        create(plane, "v1", "Namespace", {"name": self._namespace, "labels": labels})

    def kubectl(self, *arguments):
        return self.plane.call("kubectl", "-n", self._namespace, *arguments)

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "--output=json"))

    def helm(self, *assignments):
        """Installs or upgrades. Returns the errors if that fails."""
        line = "upgrade", "--install", *self._chart(assignments)
        return self.plane.refusal("helm", *line, input=json.dumps(self.values))

    def apply(self, *assignments):
        """The same for a tool that renders the chart without a cluster."""
        line = "template", *self._chart(assignments)
        printed = self.plane.call("helm", *line, input=json.dumps(self.values))
        line = "-n", self._namespace, "apply", "-f", "-"
        return self.plane.refusal("kubectl", *line, input=printed)

    def uninstall(self):
        self.plane.call("helm", "-n", self._namespace, "uninstall", "news")

    def pods(self, count):
        wait_until(lambda: len(self.get("pods")["items"]) == count, f"{count} admitted pods", 30)
        return self.get("pods")["items"]

    def job(self):
        """The settings of a pod that starts now."""
        resources = {"StatefulSet": self.get("statefulset", NAME)}
        [resources["ConfigMap"]] = self.get("configmaps")["items"]
        return parse(resources, self._folder)[0]

    def report(self, resource, **status):
        self.kubectl(
            "patch", resource, "--subresource=status", "-p", json.dumps({"status": status})
        )

    def report_readiness(self, *are_ready):
        for number, is_ready in enumerate(are_ready):
            ready = {"type": "Ready", "status": str(is_ready)}
            self.report(f"pod/{NAME}-{number}", phase="Running", conditions=[ready])

        def is_counted():
            status = self.get("poddisruptionbudget", NAME)["status"]
            counts = status["expectedPods"], status["currentHealthy"]
            return counts == (len(are_ready), sum(are_ready))

        wait_until(is_counted, "the budget")

    def evict(self, number):
        """As a drain does. Returns the errors if it is refused."""
        pod = f"{NAME}-{number}"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/{self._namespace}/pods/{pod}/eviction"
        line = "create", "--raw", path, "-f", "-"
        return self.plane.refusal("kubectl", *line, input=json.dumps(eviction))

    def _chart(self, assignments):
        changes = [f"--set={each}" for each in assignments]
        return "news", CHART, "-n", self._namespace, "-f", "-", *changes


@pytest.fixture
def release(kubernetes, tmp_path):
    return Release(kubernetes, tmp_path)


@pytest.mark.parametrize("name", VALUES)
def test_its_pods_are_admitted_and_it_can_be_upgraded(release, name):
    release.values = VALUES[name] | {"serviceMonitor": {"enabled": False}}  # no operator is here
    release.kubectl("create", "serviceaccount", "dedup")
    assert not release.helm()
    count = release.get("statefulset", NAME)["spec"]["replicas"]
    release.pods(count)

    assert not release.helm("settings.window=1h", f"replicaCount={count + 1}")
    release.pods(count + 1)
    assert release.job().config.window == "1h"
    release.uninstall()
    release.pods(0)


def test_a_pod_that_may_be_root_is_not_admitted(release):
    assert not release.helm("podSecurityContext.runAsNonRoot=false")
    wait_until(lambda: "violates PodSecurity" in release.kubectl("get", "events"), "the refusal")
    assert not release.get("pods")["items"]


@pytest.mark.parametrize("way", ["helm", "apply"])
@pytest.mark.parametrize(
    "change",
    [
        "persistence.sizeGiB=50",
        "persistence.enabled=false,persistence.sizeGiB=50",
        "persistence.storageClass=growing,settings.max_state_size=45GiB",
        "podLabels.team=not a label,settings.max_state_size=45GiB",
    ],
)
def test_a_refused_upgrade_leaves_the_size_limit(release, way, change):
    deploy = getattr(release, way)
    assert not deploy()
    assert deploy(change)
    assert release.job().config.max_state_bytes == 9 * GIB


@pytest.mark.parametrize("change", ["sizeGiB=50", "sizeGiB=5", "enabled=false", "storageClass=a"])
def test_helm_names_a_change_of_the_volumes_and_applies_nothing(release, change):
    assert not release.helm()
    errors = release.helm(f"persistence.{change}", "settings.window=1h")
    assert f"persistence.{change.partition('=')[0]}" in errors
    assert release.job().config.window == "24h"


def test_the_volumes_grow_by_the_guides_steps_and_not_before_they_have_the_room(release):
    release.values = VALUES["least"] | {"persistence": {"storageClass": "growing"}}
    claim, larger = f"pvc/state-{NAME}-0", "persistence.sizeGiB=2048"
    assert not release.helm()
    release.pods(1)
    release.report(claim, phase="Bound", capacity={"storage": "11G"})
    assert not release.helm()

    request = {"spec": {"resources": {"requests": {"storage": "2048Gi"}}}}
    release.kubectl("patch", claim, "-p", json.dumps(request))
    release.kubectl("delete", "statefulset", NAME, "--cascade=orphan")
    assert f"state-{NAME}-0 has 11G" in release.helm(larger)

    release.report(claim, capacity={"storage": "2048Gi"})
    assert not release.helm(larger)
    assert release.job().config.max_state_bytes == pytest.approx(0.9 * 2048 * GIB)
    assert not release.helm(larger)  # which the server now calls 2Ti


def test_a_new_install_refuses_smaller_claims_that_are_left(release):
    assert not release.helm()
    release.pods(1)
    release.uninstall()
    assert f"state-{NAME}-0 has 10Gi" in release.helm("persistence.sizeGiB=50")
    assert not release.helm("persistence.sizeGiB=5")


def test_of_ready_pods_only_one_may_be_evicted(release):
    assert not release.helm("settings.replicas=3")
    release.pods(3)
    release.report_readiness(True, True, True)
    assert not release.evict(0)
    assert "disruption budget" in release.evict(1)
    release.pods(3)
    release.report_readiness(False, True, True)
    assert "disruption budget" in release.evict(1)
    release.report_readiness(True, True, True)
    assert not release.evict(1)


def test_pods_that_never_get_ready_hold_no_drain(release):
    assert not release.helm("replicaCount=2")
    release.pods(2)
    release.report_readiness(False, False)
    assert not release.evict(0)


def test_pods_take_a_node_each_and_share_one_only_when_they_must(release, request):
    for node, cores in NODES.items():
        room = {"cpu": cores, "memory": f"{2 * cores}Gi", "ephemeral-storage": "1Ti", "pods": 100}
        metadata = {"name": node, "labels": {"kubernetes.io/hostname": node, "zone": "a"}}
        # The taint keeps the pods of other tests off.
        taints = [{"key": "streams", "effect": "NoSchedule"}]
        rest = {"spec": {"taints": taints}, "status": {"capacity": room}}
        create(release.plane, "v1", "Node", metadata, **rest)
    request.addfinalizer(lambda: release.kubectl("delete", "nodes", *NODES))
    placing = {key: VALUES["keyed"][key] for key in ("affinity", "tolerations", "persistence")}
    # Its constraint for zones turns off the scheduler's own spreading over nodes.
    release.values = VALUES["replicas"] | placing

    def nodes(count):
        placed = [pod["spec"].get("nodeName") for pod in release.pods(count)]
        return all(placed) and set(placed)

    assert not release.helm()
    assert wait_until(lambda: nodes(3), "three placed pods") == NODES.keys()
    assert not release.helm("replicaCount=4")
    wait_until(lambda: nodes(4), "a fourth")
