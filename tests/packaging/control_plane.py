"""Kubernetes on loopback, with no kubelet: pods are made, admitted and placed, and never run."""

import json
import secrets
import subprocess
from contextlib import ExitStack

import trustme

from tests.broker.ports import free_port
from tests.kafka.harness import wait_until
from tests.packaging.tools import from_conda_forge, run

PACKAGES = (
    "etcd=3.4.16",
    "kubernetes-client=1.34.3",
    "kubernetes-helm=4.2.0",
    "kubernetes-server=1.34.3",
)
# Not those for nodes and volumes, which would miss the kubelets and the storage driver.
CONTROLLERS = "statefulset,disruption,serviceaccount,garbagecollector,pvc-protection"


class ControlPlane:
    def __init__(self, folder):
        self._folder, self._programs = folder, from_conda_forge("kubernetes", *PACKAGES)
        # Nothing of the user's own clusters reaches these programs.
        self._variables = {"HOME": str(folder)}
        self._kubeconfig = f"--kubeconfig={folder / 'kubeconfig'}"

    def __enter__(self):
        with ExitStack() as self._running:
            self._start_api_server(self._start_etcd())
            alone = self._kubeconfig, "--secure-port=0", "--leader-elect=false"
            self._start("kube-controller-manager", *alone, f"--controllers={CONTROLLERS}")
            self._start("kube-scheduler", *alone)
            self._running = self._running.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def call(self, program, *arguments, input=None):
        """Runs helm or kubectl, and returns its output."""
        line = self._programs / program, self._kubeconfig, *arguments
        return run(*line, input=input, env=self._variables)

    def refusal(self, program, *arguments, input=None):
        """Its errors if it fails, or else an empty string."""
        line = self._programs / program, self._kubeconfig, *arguments
        done = subprocess.run(
            line, input=input, env=self._variables, capture_output=True, text=True
        )
        return done.stderr if done.returncode else ""

    def _start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(
            "etcd",
            f"--data-dir={self._folder / 'data'}",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        return clients

    def _start_api_server(self, etcd):
        port, token, authority = free_port(), secrets.token_hex(), trustme.CA()
        ca, cert, key, users = (self._folder / name for name in ("ca", "cert", "key", "users"))
        issued = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(ca)
        issued.cert_chain_pems[0].write_to_path(cert)
        issued.private_key_pem.write_to_path(key)
        users.write_text(f"{token},admin,admin,system:masters\n")
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(ca)}
        config = {
            "clusters": [{"name": "own", "cluster": cluster}],
            "users": [{"name": "own", "user": {"token": token}}],
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
            "current-context": "own",
        }
        (self._folder / "kubeconfig").write_text(json.dumps(config))
        server = self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # any other refuses loopback
            f"--secure-port={port}",
            f"--tls-cert-file={cert}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={users}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=own",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=192.0.2.0/24",
            "--disable-admission-plugins=TaintNodesByCondition",  # no kubelet would lift the taint
        )

        def is_ready():
            assert server.poll() is None, (self._folder / "kube-apiserver.log").read_text()[-3000:]
            return not self.refusal("kubectl", "get", "--raw=/readyz")

        wait_until(is_ready, "the API server")

    def _start(self, program, *flags):
        line = self._programs / program, *flags
        with (self._folder / f"{program}.log").open("w") as log:
            process = subprocess.Popen(line, env=self._variables, stdout=log, stderr=log)
        self._running.callback(process.wait)
        self._running.callback(process.kill)
        return process
