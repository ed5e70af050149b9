"""The virtual K7's power steering unit, the MDPS.

It reads LKAS11 byte by byte and shares no code with the sender, so that it can disagree with it.
It is stricter than the real one is known to be: every fault lasts until the end of the drive.
"""

MAX_TORQUE, MAX_STEP = 384, 7
FAULT_ANGLE, FAULT_TICKS = 85.0, 98  # degrees; the least that the real unit has allowed
TIMEOUT_TICKS = 8  # without LKAS11, after which it lets go; the real time is not known
MIN_SPEED = 55.0  # km/h that it must be told of


class SteeringUnit:
    def __init__(self) -> None:
        self.fault = ""  # the first cause
        self.told_speed = 0.0  # km/h
        self.request = self.engaged = False  # the second is what the cluster is to show
        self._asked = self._quiet = self._wide = 0
        self._count: int | None = None

    @property
    def active(self) -> bool:
        return self.request and not self.fault and self.told_speed >= MIN_SPEED

    @property
    def torque(self) -> int:
        return self._asked if self.active else 0

    def hear(self, lkas11: bytes) -> None:
        torque = (lkas11[2] | (lkas11[3] & 0x7) << 8) - 1024
        request, count = bool(lkas11[3] & 0x8), lkas11[4] >> 4
        if lkas11[6] != (sum(lkas11[:6]) + lkas11[7]) % 256:
            self._latch("checksum")
        elif self._count is not None and count != (self._count + 1) % 16:
            self._latch("counter")
        elif abs(torque) > MAX_TORQUE * request:
            self._latch("torque out of range")
        elif request and abs(torque - self._asked) > MAX_STEP:
            self._latch("torque step")
        self._asked, self.request, self._count, self._quiet = torque, request, count, 0
        self.engaged = lkas11[0] >> 2 & 0xF == 3

    def step(self, angle: float) -> None:
        """Pass a tick, with the steering wheel at `angle` degrees."""
        self._quiet += 1
        if self._quiet > TIMEOUT_TICKS:
            self._asked, self._count = 0, None
            self.request = self.engaged = False
        # Dropping the request does not restart this count, which is why a short pause fails here.
        self._wide = self._wide + 1 if abs(angle) >= FAULT_ANGLE else 0
        if self.request and self._wide >= FAULT_TICKS:
            self._latch("angle")

    def _latch(self, cause: str) -> None:
        self.fault = self.fault or cause
