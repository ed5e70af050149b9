# beampilot on ROS 2 Jazzy: the simulator by default, and the tests with `--target test`.
# compose.yaml runs both. The K7's board has a smaller image of its own, in board/.

FROM ros:jazzy-ros-base AS manifests
# With only these files in the next stage, editing a source does not install everything again.
COPY ros2_ws/src /manifests
RUN find /manifests ! -type d ! -name package.xml -delete && find /manifests -empty -delete

FROM ros:jazzy-ros-base AS libraries
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=manifests /manifests /manifests
# The image has no display for RViz. SUMO needs libXrender, for which rosdep has no key.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        libxrender1 python3-pip ros-jazzy-rmw-cyclonedds-cpp \
    && rosdep install --from-paths /manifests --ignore-src --default-yes --skip-keys rviz2 \
        -t buildtool -t build -t exec \
    && rm -rf /var/lib/apt/lists/*
# Jazzy's default is Fast DDS, on which beampilot has not been tested.
ENV RMW_IMPLEMENTATION=rmw_cyclonedds_cpp ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST PIP_NO_CACHE_DIR=1
WORKDIR /opt/beampilot
COPY Makefile ./
COPY ros2_ws/requirements.lock ros2_ws/
RUN /ros_entrypoint.sh make ros2_ws/.python/installed
COPY docker/with-workspace /usr/local/bin/
ENTRYPOINT ["with-workspace"]

FROM libraries AS test
COPY .ci/install-programs .ci/
RUN .ci/install-programs python3-venv \
    && rosdep install --from-paths /manifests --ignore-src --default-yes -t test \
    && rm -rf /var/lib/apt/lists/*
COPY . .
RUN /ros_entrypoint.sh make ros .venv/installed
CMD ["make", "lint", "test", "test-scenarios", "test-k7", "test-ros"]

FROM libraries AS sim
COPY launch launch
COPY lua_mod lua_mod
COPY ros2_ws/setup.bash ros2_ws/
COPY ros2_ws/src ros2_ws/src
RUN /ros_entrypoint.sh make ros && useradd --create-home --uid 1001 pilot
USER 1001
WORKDIR /home/pilot
# After SIGTERM, `ros2 launch` does not wait for its nodes, and the bag would be left open.
STOPSIGNAL SIGINT
CMD ["ros2", "launch", "beampilot", "sim.launch.py"]
