# The K7 graph on ROS 2 Jazzy, for the MaixCAM2 or any arm64 computer. From the project's root:
#
#   docker buildx build --platform linux/arm64 --file docker/board/Dockerfile --tag beampilot-k7 .

FROM ros:jazzy-ros-base AS build
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-pip \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source

# axengine is not on PyPI. This commit is its version 0.1.3.
ARG AXENGINE=https://github.com/AXERA-TECH/pyaxengine/archive/3554448a01a6990a28951f43683c3bedc877f124.tar.gz
COPY pyproject.toml ros2_ws/requirements.lock ./
RUN python3 -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*p['dependencies'], *p['optional-dependencies']['k7'], sep='\n')" > requirements.txt \
    && python3 -m pip install --no-cache-dir --target /opt/beampilot/python \
        --constraint requirements.lock --requirement requirements.txt "axengine @ ${AXENGINE}"

COPY launch launch
COPY lua_mod lua_mod
COPY ros2_ws/src ros2_ws/src
# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.sh \
    && colcon build --base-paths ros2_ws/src --merge-install --install-base /opt/beampilot/install \
    && python3 -m compileall -q /opt/beampilot/install

FROM ros:jazzy-ros-core
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        libusb-1.0-0 ros-jazzy-rmw-cyclonedds-cpp ros-jazzy-tf2-msgs \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/beampilot /opt/beampilot
# The MaixPy process runs outside this image, on the board's own Python, but from these files.
COPY ros2_ws/src/vehicle_k7/beampilot_vehicle_k7 /opt/beampilot/bridge/beampilot_vehicle_k7
COPY docker/board /opt/beampilot/board
WORKDIR /var/lib/beampilot
ENTRYPOINT ["/opt/beampilot/board/with-ros"]
CMD ["ros2", "launch", "beampilot", "k7.launch.py"]
