name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  jazzy:
    name: Jazzy on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      COMPOSE_FILE: docker/compose.yaml
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the images
        run: docker compose build sim test
      - name: Lint, and run every test
        run: docker compose run --rm test
      - name: Test the installed packages with colcon
        run: docker compose run --rm test make test-colcon
      - name: Drive in the simulator's image
        run: |
          docker compose run --rm sim ros2 launch beampilot sim.launch.py out:=ci
          docker compose run --rm sim grep '"passed": true' ci/summary.json

  # The oldest and the newest Python, with no ROS. Debian also has the Chromium that Jazzy's lacks.
  python:
    name: Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/install-programs
      - run: make test
