description: For closed_loop.py. Two bends by the camera, behind a car that brakes.
duration: 30
road:
  lanes: 2
  segments:
    - {length: 120}
    - {length: 220, radius: 180, transition: 40}
    - {length: 220, radius: -220, transition: 60, bank_deg: -2}
    - {length: 900, transition: 40}
ego: {lane: 0, speed: 20, set_speed: 25}
actors:
  - {lane: 0, gap: 55, speed: 20, actions: [{at: 24, speed: 10, accel: 2}, {at: 32, speed: 20}]}
