VENV ?= .venv
BPY ?= bpy
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
TORCH := torch==2.13.0
# What Blender's module needs, then what its viewport renderers need without a screen.
LIBRARIES := libgl1 libsm6 libice6 libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxkbcommon0 \
	libegl1 libegl-mesa0 libgl1-mesa-dri

.PHONY: chairs test test-blender test-windows test-install extension tutorial model benchmark libraries

chairs: $(VENV)/.blender | libraries
	$(BIN)/python scripts/chairs.py

test: $(VENV)/.test .cache/vulkan .cache/node/node_modules $(VENV)/old-runtime | libraries
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	scripts/check_source.sh $(BIN)
	$(BIN)/pytest

# BLENDER names your own Blender program; by default Debian's is set up in a chroot, as root.
test-blender: $(VENV)/.test | libraries
	scripts/apt_install.sh xvfb xauth imagemagick
	$(BIN)/pytest tests/program/test_program.py

# BLENDERS names the versions of the bpy module, as in BLENDERS=4.2. Needs root.
test-windows: $(VENV)/.test
	$(BIN)/pytest tests/program/test_windows.py

test-install: $(VENV)/.test
	$(BIN)/pytest tests/program/test_install.py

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
	scripts/make_venv.sh $(VENV)

$(VENV)/.blender: pyproject.toml | $(BIN)/python
	$(PIP) --editable '.[blender]' '$(BPY)'
	touch $@

# The default build of torch brings several gigabytes of CUDA. Where pip already knows of a CPU
# build it takes that; otherwise PyTorch's own index has one.
$(VENV)/.test: $(VENV)/.blender
	$(PIP) '$(TORCH)+cpu' 2>/dev/null || $(PIP) $(TORCH) --index-url https://download.pytorch.org/whl/cpu
	$(PIP) --editable '.[blender,train,test]' '$(BPY)'
	touch $@

# A software GPU, so that the WebGPU path is tested on any machine.
.cache/vulkan:
	scripts/conda_env.sh $(CURDIR)/$@ mesa-lavapipe libvulkan-loader

# Khronos's own glTF validator.
.cache/node/node_modules:
	scripts/conda_env.sh $(CURDIR)/.cache/node nodejs
	PATH="$(CURDIR)/.cache/node/bin:$$PATH" npm install --silent --prefix .cache/node gltf-validator@2.0.0-dev.3.10

# What another add-on may have loaded first.
$(VENV)/old-runtime: | $(BIN)/python
	$(PIP) --no-deps --target $@ onnxruntime==1.20.1
