VENV ?= .venv
BPY ?= bpy
BIN := $(VENV)/bin
# Most of the libraries' modules are never imported, so each is compiled on first use, and kept.
INSTALL := -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE
PIP := $(BIN)/python $(INSTALL)
# Each bpy wheel is built for its Blender's own Python.
BLENDER_PYTHON ?= $(if $(findstring ==4.,$(BPY))$(findstring ==5.0,$(BPY)),3.11,3.13)
# The newest Python that every library has a build for, with the package as pip installs it.
PLAIN_PYTHON := $(shell cat .python-version)
PLAIN := .cache/venv$(PLAIN_PYTHON)
PLAIN_TESTS := $(patsubst %,tests/test_%.py,cli decoding sampling crossings kit_edits upholstery external_meshes)
# With another Blender, those run on its Python too.
TESTED_PLAIN := $(if $(filter bpy,$(BPY)),$(PLAIN_TESTS))
TRAINING_TESTS := $(wildcard $(patsubst %,tests/test_%.py,kits *training own_* paper mask_* real completion_error docs))
# The slowest files of Blender's tests, which are jobs of their own.
SLOW_OPERATORS := blender_remodelled blender_awkward blender_edit
OPERATOR_JOBS := $(SLOW_OPERATORS:%=test-%) test-other-operators
export SHAPEWRIGHT_WEIGHTS ?= $(CURDIR)/.cache/weights
FOR_TESTS := $(VENV)/.test .cache/weights $(VENV)/old-runtime .cache/vulkan .cache/node/node_modules
# What Blender's module needs, then what its viewport renderers need without a screen.
LIBRARIES := libgl1 libsm6 libice6 libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxkbcommon0 \
	libegl1 libegl-mesa0 libgl1-mesa-dri

.PHONY: chairs room close test test-core test-training test-operators test-source test-plain test-blender test-windows test-install extension tutorial model benchmark libraries
.PHONY: $(OPERATOR_JOBS) test-engines test-simulators test-cafe

chairs: $(VENV)/.blender | libraries
	$(BIN)/python scripts/chairs.py

room close: $(VENV)/.blender | libraries
	$(BIN)/python scripts/interior.py $@

# Two at a time, on a thread each. The first needs few libraries, so it runs while the others are installed.
# make leaves the job that waits for those until last, so it is a short one. The rest go from long to short, so that both cores finish together.
# Huge pages spare nine in ten of the page faults with which each process opens a model.
test: $(BIN)/python $(PLAIN)/bin/python | libraries
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
		$(MAKE) --no-print-directory --jobs=2 --output-sync \
		test-plain test-blender_edit test-source test-core test-training test-operators

test-core: $(FOR_TESTS) | libraries
	$(BIN)/pytest --ignore-glob='tests/test_blender_*.py' $(addprefix --ignore=,$(TRAINING_TESTS) $(TESTED_PLAIN))

test-training: $(FOR_TESTS) | libraries
	$(BIN)/pytest $(TRAINING_TESTS)

test-operators: $(OPERATOR_JOBS)

$(SLOW_OPERATORS:%=test-%): test-%: $(FOR_TESTS) | libraries
	$(BIN)/pytest tests/test_$*.py

# It measures memory, which it should do with the pages that users have.
test-blender_awkward: export GLIBC_TUNABLES :=

test-other-operators: $(FOR_TESTS) | libraries
	$(BIN)/pytest $(filter-out $(SLOW_OPERATORS:%=tests/test_%.py),$(wildcard tests/test_blender_*.py))

test-source: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	scripts/check_source.sh $(BIN)

test-plain: $(PLAIN)/.test
	$(PLAIN)/bin/pytest $(PLAIN_TESTS)

# BLENDER names your own Blender program; by default Debian's is set up in a chroot, as root.
test-blender: $(VENV)/.test | libraries
	scripts/apt_install.sh xvfb xauth imagemagick
	$(BIN)/pytest tests/program/test_program.py

# BLENDERS names the versions of the bpy module, as in BLENDERS=4.2. Needs root.
test-windows: $(VENV)/.test
	$(BIN)/pytest tests/program/test_windows.py

test-install: $(VENV)/.test
	$(BIN)/pytest tests/program/test_install.py

# In other programs. Godot needs root.
test-engines test-simulators test-cafe: test-%: $(FOR_TESTS) | libraries
	scripts/apt_install.sh xvfb xauth
	mkdir -p out && $(BIN)/pytest tests/program/test_$*.py

extension: $(VENV)/.blender
	$(BIN)/python scripts/build_extension.py

tutorial: $(VENV)/.blender | libraries
	$(BIN)/python scripts/tutorial.py
	$(if $(wildcard out/panel.png),convert out/panel.png -quality 88 docs/images/panel.jpg)

# REAL holds the options for real meshes, as docs/training.md gives them.
model: $(VENV)/.test
	$(BIN)/shapewright-train corpus --out onnx_models/chair $(REAL)

benchmark: $(VENV)/.blender | libraries
	$(BIN)/python benchmarks/speed.py

libraries:
	@scripts/apt_install.sh $(LIBRARIES)

$(BIN)/python:
	scripts/make_venv.sh $(VENV) $(BLENDER_PYTHON)

$(VENV)/.blender: pyproject.toml | $(BIN)/python
	$(PIP) --editable '.[blender]' '$(BPY)'
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/python
	$(PIP) --editable '.[blender,train,test]' '$(BPY)'
	touch $@ $(VENV)/.blender

$(PLAIN)/bin/python:
	scripts/make_venv.sh $(PLAIN) $(PLAIN_PYTHON)

$(PLAIN)/.test: pyproject.toml | $(PLAIN)/bin/python
	$(PLAIN)/bin/python $(INSTALL) --editable . pytest hypothesis matplotlib networkx onnx rtree scipy
	touch $@

# A software GPU, so that the WebGPU path is tested on any machine.
.cache/vulkan:
	scripts/conda_env.sh $(CURDIR)/$@ mesa-lavapipe libvulkan-loader

.cache/weights: | $(VENV)/.test
	SHAPEWRIGHT_WEIGHTS=$@ $(BIN)/shapewright download

.cache/node/node_modules:
	scripts/gltf_validator.sh $(CURDIR)/.cache/node

# What another add-on may have loaded first.
$(VENV)/old-runtime: | $(BIN)/python
	$(PIP) --no-deps --target $@ onnxruntime==1.20.1
