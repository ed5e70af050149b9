# docker compose --file docker/compose.yaml up sim
# docker compose --file docker/compose.yaml run --build --rm test
name: beampilot

services:
  sim:
    build: { context: .., dockerfile: docker/Dockerfile, target: sim }
    # A published port arrives on the container's own interface, so the console must listen there.
    command: >-
      ros2 launch beampilot sim.launch.py scenario:=${SCENARIO:-motorway}
      record:=${RECORD:-false} console_address:=0.0.0.0
    # The console alone is published, and to this computer alone.
    ports: ["127.0.0.1:8420:8420"]
    # The console prints its address with this name, which browsers take for loopback.
    hostname: beampilot.localhost
    # Recordings, settings and the token. A bind mount would leave a folder that only root can write.
    volumes: ["home:/home/pilot"]
    init: true
    cap_drop: [ALL]

  test:
    profiles: [test]
    build: { context: .., dockerfile: docker/Dockerfile, target: test }
    network_mode: none
    init: true
    # Some tests make network namespaces and small disks, which Docker's defaults forbid.
    cap_add: [SYS_ADMIN]
    security_opt: ["apparmor=unconfined"]

volumes:
  home:
