# PYTHON names the interpreter for a new VENV. Without it, the first that fits is taken.
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt --editable
SOURCES := pyproject.toml setup.py constraints.txt $(wildcard stream_dedup/native/* stream_dedup/native/*/*)

.PHONY: demo test clients lint sanitize fuzz check-packages check-upgrades broker bench clean venv
.PHONY: check-image check-chart check-arm

demo: $(VENV)/.has-core  ## The Kafka pipeline on an embedded broker
	$(BIN)/stream-dedup demo

test: $(VENV)/.has-dev  ## Every test. Those on Kafka need Docker, or Java 17 and Maven
	$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

clients: $(VENV)/clients/oldest/.has-client $(VENV)/clients/quix/.has-client  ## For tests/embedding

lint: $(VENV)/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

sanitize: $(VENV)/.has-dev  ## The C core's tests under ASan and UBSan. Needs clang
	tests/native/sanitize.sh $(BIN)/python tests

fuzz: $(VENV)/.has-dev  ## The C core fuzzed, and compiled without a warning by cc and for Arm
	tests/native/sanitize.sh $(BIN)/python fuzz

check-packages: $(VENV)/.has-dev  ## A wheel, an sdist and a git install each run the demo
	tests/packaging/check.sh $(BIN)/python

check-upgrades: $(VENV)/.has-dev  ## From the released commits, which it builds from git's history
	$(BIN)/pytest tests/compatibility/upgrades.py $(ARGS)

check-image: $(VENV)/.has-dev  ## buildah builds the image, which tags a topic. Needs root
	$(BIN)/pytest tests/packaging/image.py $(ARGS)

check-chart: $(VENV)/.has-dev  ## Helm installs and upgrades on a control plane with no kubelet
	$(BIN)/pytest tests/packaging/chart.py $(ARGS)

check-arm: $(VENV)/.has-dev  ## An Arm build under qemu gives the bytes that x86 does
	$(BIN)/pytest tests/packaging/arm.py $(ARGS)

broker: $(VENV)/.has-dev  ## Apache Kafka on 127.0.0.1:9092, in the foreground
	exec $(BIN)/python -m tests.broker $(TOPICS)

bench: $(VENV)/.has-bench $(VENV)/clients/quix/.has-client  ## Speed against the peers. Needs a JDK
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info stream_dedup/*.so

venv:
	@PYTHON='$(PYTHON)' sh tools/make_venv.sh $(VENV)

PACKAGE_oldest := confluent-kafka[avro,json,protobuf,schemaregistry]
PACKAGE_quix := quixstreams
$(VENV)/clients/%/.has-client: constraints-%.txt tools/make_client_venv.sh $(VENV)/.has-dev
	sh tools/make_client_venv.sh $(VENV) $* '$(PACKAGE_$*)'
	touch $@

$(VENV)/.has-core: $(SOURCES) | venv
	$(INSTALL) .
	$(BIN)/python -m compileall -q stream_dedup
	touch $@

$(VENV)/.has-%: $(SOURCES) | venv
	$(INSTALL) '.[$*]'
	$(BIN)/python -m compileall -q stream_dedup
	touch $@ $(VENV)/.has-core
