import json
import re
from functools import cache
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from stream_dedup.kafka.cluster.division import Division
from stream_dedup.settings.units import size_bytes
from stream_dedup.version import VERSION
from tests.deploy.helpers import CHART, DOCKERFILE, call, guide_block, parse_run, render

VALUES = {
    file.stem: yaml.safe_load(file.read_text())
    for file in sorted(Path(__file__).with_name("values").iterdir())
} | {"guide": yaml.safe_load(guide_block("yaml"))}
each_value_set = pytest.mark.parametrize("name", VALUES)


@cache
def rendered(name):
    return render(VALUES[name])


def pod_of(resources):
    pod = resources["StatefulSet"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    return (
        pod,
        container,
        {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]},
    )


def parse(resources, folder):
    """What the pod's process would make of its arguments, ConfigMap and Secrets."""
    pod, container, mounts = pod_of(resources)
    [source] = [volume["configMap"] for volume in pod["volumes"] if "configMap" in volume]
    assert source["name"] == resources["ConfigMap"]["metadata"]["name"]
    for file, text in resources["ConfigMap"]["data"].items():
        (folder / file).write_text(text)
    arguments = [each.replace(mounts["settings"], str(folder)) for each in container["args"]]
    variables = {
        variable["name"]: "{name}/{key}".format(**variable["valueFrom"]["secretKeyRef"])
        for variable in container.get("env", [])
    }
    return parse_run(arguments, variables)


@each_value_set
def test_the_chart_lints_and_fits_kubernetes_schemas(name):
    call("helm", "lint", "--strict", CHART, "-f", "-", input=json.dumps(VALUES[name]))
    for kind, resource in rendered(name).items():
        if kind != "ServiceMonitor":  # not Kubernetes' own
            assert kubernetes_validate.validate(resource, "1.34", strict=True)


@each_value_set
def test_the_settings_parse_and_fit_the_pods_memory_disk_and_port(name, tmp_path):
    spec = rendered(name)["StatefulSet"]["spec"]
    pod, container, mounts = pod_of(rendered(name))
    job, monitoring, _ = parse(rendered(name), tmp_path)

    assert list(job.kafka.input_topic) == VALUES[name]["settings"]["input_topic"]
    assert monitoring.http == f"0.0.0.0:{container['ports'][0]['containerPort']}"
    for bound in ("requests", "limits"):
        memory = size_bytes("memory", container["resources"][bound]["memory"])
        assert memory == job.config.memory_bytes * 1.25
    claims = {c["metadata"]["name"]: c["spec"] for c in spec.get("volumeClaimTemplates", [])}
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    assert sorted([*claims, *volumes]) == sorted(mounts)
    assert job.output.state_dir == mounts["state"]
    if claims:
        disk = claims["state"]["resources"]["requests"]["storage"]
    else:
        disk = volumes["state"]["emptyDir"]["sizeLimit"]
    assert 0.5 < job.config.max_state_bytes / size_bytes("disk", disk) <= 0.9


@pytest.mark.parametrize(
    "change",
    [
        {"persistence": {"sizeGiB": 50}},
        {"settings": VALUES["least"]["settings"] | {"max_state_size": "50GB"}},
    ],
)
def test_the_size_limit_changes_only_with_the_statefulset(change, tmp_path):
    before, after = rendered("least"), render(VALUES["least"] | change)
    refused = after | {"StatefulSet": before["StatefulSet"]}
    old, kept, new = (
        parse(each, tmp_path)[0].config.max_state_bytes for each in (before, refused, after)
    )
    assert old == kept < new


def test_a_size_limit_from_a_secret_is_not_overridden():
    secret = {"STREAM_DEDUP_MAX_STATE_SIZE": {"name": "limits", "key": "size"}}
    _, container, _ = pod_of(render(VALUES["least"] | {"secretEnv": secret}))
    assert "--max-state-size" not in " ".join(container["args"])


def test_numbers_lists_and_tables_reach_the_settings_unchanged(tmp_path):
    config = parse(rendered("keyed"), tmp_path)[0].config
    assert (config.k, config.s, config.m, config.seed) == (3, 16, 1, 123456789)
    assert (config.distinct_numbers, config.max_state_bytes) == (True, 2_000_000_000)
    config = parse(rendered("features"), tmp_path)[0].config
    assert (config.threshold, config.feature_fields) == (0.6, ("title", "price"))


@pytest.mark.parametrize(
    ("name", "division", "replicas"),
    [
        ("least", Division(), 1),
        ("tasks", Division("tasks", 4), 4),
        ("shards", Division("shards", 3), 4),
        ("replicas", Division("shards", 2), 3),
    ],
)
def test_there_is_a_pod_for_each_part_unless_a_count_is_given(name, division, replicas, tmp_path):
    resources = rendered(name)
    assert parse(resources, tmp_path)[0].division == division
    assert resources["StatefulSet"]["spec"]["replicas"] == replicas
    assert ("PodDisruptionBudget" in resources) == (replicas > 1)


def test_a_spread_group_can_be_scaled_to_nothing():
    assert render(VALUES["replicas"] | {"replicaCount": 0})["StatefulSet"]["spec"]["replicas"] == 0


def test_replicas_reach_the_program_and_leave_the_size_limit_alone(tmp_path):
    one, three = (parse(rendered(name), tmp_path)[0] for name in ("least", "replicas"))
    assert (one.kafka.replicas, three.kafka.replicas) == (1, 3)
    assert one.config.max_state_bytes == three.config.max_state_bytes


def test_one_ready_pod_may_go_at_a_time_and_any_that_is_not_ready():
    budget = rendered("replicas")["PodDisruptionBudget"]["spec"]
    assert (budget["maxUnavailable"], budget["unhealthyPodEvictionPolicy"]) == (1, "AlwaysAllow")
    arguments = "template", "news", CHART, "--kube-version=1.26.0", "-f", "-"
    older = call("helm", *arguments, input=json.dumps(VALUES["replicas"]))
    assert "maxUnavailable" in older
    assert "unhealthyPodEvictionPolicy" not in older


def test_pods_prefer_different_nodes_unless_given_an_anti_affinity_of_their_own():
    assert pod_of(rendered("keyed"))[0]["affinity"].keys() == {"nodeAffinity", "podAntiAffinity"}
    own = {"podAntiAffinity": {}}
    assert pod_of(render(VALUES["least"] | {"affinity": own}))[0]["affinity"] == own


def test_a_head_that_waits_for_shards_is_neither_restarted_nor_waited_for():
    resources = rendered("shards")
    _, container, _ = pod_of(resources)
    assert resources["StatefulSet"]["spec"]["podManagementPolicy"] == "Parallel"
    assert resources["Service"]["spec"]["publishNotReadyAddresses"]
    for probe in ("startupProbe", "livenessProbe"):
        assert container[probe]["httpGet"]["path"] == "/healthz"


def test_credentials_come_from_secrets(tmp_path):
    pod, _, mounts = pod_of(rendered("guide"))
    _, monitoring, properties = parse(rendered("guide"), tmp_path)
    assert monitoring.api_token == "stream-dedup-api/token"
    assert properties["sasl.password"] == "kafka-user/password"
    [volume] = [volume for volume in pod["volumes"] if "secret" in volume]
    assert volume["secret"] == {"secretName": "kafka-ca"}
    assert properties["ssl.ca.location"] == mounts[volume["name"]] + "/ca.crt"


def test_the_pod_runs_this_release_as_the_images_user_without_service_links():
    pod, container, _ = pod_of(rendered("least"))
    assert container["image"] == f"example/stream-dedup:{VERSION}"
    assert "\nUSER {runAsUser}:{runAsGroup}\n".format(**pod["securityContext"]) in DOCKERFILE
    assert pod["enableServiceLinks"] is False


def test_optional_resources_appear_when_asked_for_and_select_the_pods():
    assert rendered("least").keys() == {"ConfigMap", "Service", "StatefulSet"}
    resources = rendered("guide")
    service, monitor = resources["Service"], resources["ServiceMonitor"]["spec"]
    labels = resources["StatefulSet"]["spec"]["template"]["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= labels
    assert resources["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"].items() <= labels
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


@pytest.mark.parametrize("release", ["stream-dedup", "1.2", "a" * 39])
def test_any_release_gets_a_valid_job_name_that_the_alerts_match(release):
    name = render(VALUES["least"], release)["Service"]["metadata"]["name"]
    assert name.count("stream-dedup") == 1
    assert re.fullmatch(r"[a-z][a-z0-9-]{,51}", name)


def test_a_change_of_settings_restarts_the_pods():
    changed = VALUES["least"] | {"settings": VALUES["least"]["settings"] | {"window": "1h"}}
    before, after = rendered("least"), render(changed)
    assert before["StatefulSet"]["spec"]["template"] != after["StatefulSet"]["spec"]["template"]


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("image.repository=", "set image.repository"),
        ("settings.output_topic=", "set settings.input_topic and settings.output_topic"),
        ("settings.brokers=", "set settings.brokers"),
        ("settings.memory=4GB", "see memoryMiB"),
        ("settings.state-dir=/data", "state-dir"),
        ("settings.client={sasl.password=hunter2}", "give it through secretEnv"),
        ("settings.registry_property={bearer.auth.token=hunter2}", "give it through secretEnv"),
        ("settings.schema_registry=https://me:hunter2@example.com", "give it through secretEnv"),
        ("settings.api_token=hunter2hunter2hunter2", "as STREAM_DEDUP_API_TOKEN"),
        ("settings.tasks=2", "use settings.shards"),
        ("settings.tasks=0", "tasks"),
        ("settings.tasks=2,settings.shards=2", "set only one of"),
        ("settings.tasks=2,settings.scope={field:site,key}", "leave out settings.tasks"),
        ("settings.shards=2,settings.scope=key", "leave out settings.tasks"),
        ("settings.shards=2,settings.scope=field:site", "use settings.tasks"),
        ("settings.shards=2,settings.guarantee=at-least-once", "exactly-once"),
        ("settings.replicas=3,replicaCount=2", "replicas is 3, but replicaCount gives only 2"),
        ("settings.replicas=0", "replicas"),
        ("memoryMiB=100", "memoryMiB"),
        ("replicas=2", "replicas"),
    ],
)
def test_values_that_would_fail_or_leak_are_refused_with_the_cause(assignment, cause):
    arguments = ["template", "news", CHART, "-f", "-", "--set", assignment]
    errors = call("helm", *arguments, input=json.dumps(VALUES["least"]), code=1)
    assert cause in errors
    assert "hunter2" not in errors
