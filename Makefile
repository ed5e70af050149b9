# `make run` and `make test` need only Python. The ros targets need a sourced ROS 2 Jazzy.

PYTHON ?= python3
# MetaDrive runs on 3.10 or 3.11 only.
METADRIVE_PYTHON ?= $(firstword $(shell command -v python3.11; command -v python3.10))
# A sourced ROS would leak its packages, built for another Python, into the virtual environment.
VENV = env -u PYTHONPATH .venv/bin/
# ROS starts everything with the Python that its own command uses.
ROS_PYTHON = $(shell sed -n '1s/^#!//p' "$$(command -v ros2)")

K7 = beampilot_vehicle_k7

.PHONY: run test test-scenarios test-k7 lint generate metadrive lock ros test-ros test-colcon

run: .venv/installed
	$(VENV)beampilot drive $(ARGS)

test: .venv/installed
	$(VENV)pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# Every bundled scenario must meet its `expect`.
test-scenarios: .venv/installed
	$(VENV)beampilot evaluate $(ARGS)

# Whatever decides what goes out to a real car is held to every branch.
test-k7: .venv/installed
	$(VENV)coverage run --branch --source=$(K7).car,$(K7).panda -m pytest tests/k7 tests/board/test_panda*.py
	$(VENV)coverage report --fail-under=100 --skip-covered --show-missing

lint: .venv/installed
	$(VENV)ruff check .
	$(VENV)ruff format --check .
	$(VENV)mypy

generate: .venv/installed
	$(VENV)python tools/generate_msgs.py
	$(VENV)python tools/generate_docs.py

.venv/installed: pyproject.toml requirements.lock
	@echo 'Installing into .venv. The first time takes a few minutes.'
	$(PYTHON) -m venv .venv
	$(VENV)python -m pip install --quiet --constraint requirements.lock --editable '.[all,dev]'
	touch $@

# For `--via metadrive`.
metadrive: .venv-metadrive/installed

.venv-metadrive/installed: requirements-metadrive.lock
	@test -n '$(METADRIVE_PYTHON)' || { echo 'Install Python 3.11, or name it: make metadrive METADRIVE_PYTHON=...' >&2; exit 2; }
	$(METADRIVE_PYTHON) -m venv --clear .venv-metadrive
	env -u PYTHONPATH .venv-metadrive/bin/python -m pip install --quiet --no-compile --requirement $<
	touch $@

# Needs uv. ROS's cv_bridge and rqt are built against NumPy 1, so ROS has a lock of its own.
LOCK = uv pip compile pyproject.toml --quiet --universal --no-header --no-annotate \
	--python-version 3.10 --only-binary av,numpy,onnxruntime
lock:
	$(LOCK) --all-extras --output-file requirements.lock
	echo 'numpy<2' | $(LOCK) --extra all --extra test --constraint - --output-file ros2_ws/requirements.lock

ros: ros2_ws/.python/installed
	cd ros2_ws && colcon build --cmake-args --no-warn-unused-cli -DPython3_EXECUTABLE=$(ROS_PYTHON)

# A folder on PYTHONPATH rather than a virtual environment, which ROS's shebangs would bypass.
ros2_ws/.python/installed: ros2_ws/requirements.lock
	@command -v ros2 > /dev/null || { echo 'First: source /opt/ros/jazzy/setup.bash' >&2; exit 2; }
	rm -rf ros2_ws/.python
	$(ROS_PYTHON) -m pip install --quiet --no-deps --target ros2_ws/.python --requirement $<
	touch $@

test-ros: ros
	bash -c 'source ros2_ws/setup.bash && tests/ros/isolated $(ROS_PYTHON) -m pytest tests/ros $(ARGS)'

# `colcon test` exits with 0 even when tests fail. Its results tell.
test-colcon: ros
	cd ros2_ws && bash -c 'source setup.bash && ../tests/ros/isolated colcon test $(ARGS)'
	cd ros2_ws && colcon test-result --verbose
