"""The Panda driver, against the USB-level stand-in."""

import threading

import can
import pytest
import usb1

from beampilot_benches.panda_usb import COMMA_MODES, UsbPanda
from beampilot_vehicle_k7.panda.bus import PandaBus

SET_MODE, HEARTBEAT = 0xDC, 0xF3


def frame(bus=0, address=0x340, data=bytes(range(8)), **flags):
    return can.Message(
        arbitration_id=address, channel=bus, data=data, **{"is_extended_id": False, **flags}
    )


def essence(messages):
    return [(m.channel, m.arbitration_id, m.is_extended_id, bytes(m.data)) for m in messages]


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


class Rig:
    def __init__(self, generation):
        self.ticks = 0
        self.panda = UsbPanda(lambda: self.ticks / 100, generation)

    def open(self, transmit=True):
        self.bus = self.panda.bus(transmit=transmit)
        self.run(0.01)
        return self.bus

    def run(self, duration, engaged=False):
        received = []
        for _ in range(round(duration * 100)):
            self.bus.poll(engaged)
            received += iter(lambda: self.bus.recv(0), None)
            self.ticks += 1
        return received

    def asked(self, wanted):
        return [value for request, value, _ in self.panda.requests if request == wanted]


@pytest.fixture(params=["2022", "2026"])
def rig(request):
    rig = Rig(request.param)
    yield rig
    rig.bus.shutdown()
    assert set(rig.asked(SET_MODE)) <= {19, 24}, "only noOutput and hyundaiCommunity may be chosen"


def test_frames_go_both_ways_on_every_bus_and_echoes_are_dropped(rig):
    bus = rig.open()
    assert (bus.status.ready, bus.status.voltage, rig.panda.mode) == (True, 12.4, 24)
    messages = [frame(n % 3, 0x100 + n, bytes([n]) * (n % 9)) for n in range(40)]
    messages.append(frame(1, 0x18DAF110, is_extended_id=True))
    bus.send_all(messages[:-1])
    bus.send(messages[-1])
    assert essence(rig.panda.sent) == essence(messages)
    for message in messages:
        rig.panda.hear(message)
    assert essence(rig.run(0.01)) == essence(messages)


def test_a_read_that_times_out_part_way_loses_nothing(rig):
    rig.open()
    rig.panda.read_limit = 1
    messages = [frame(address=n) for n in range(20)]
    for message in messages:
        rig.panda.hear(message)
    assert 0 < len(first := rig.run(0.01)) < 20
    assert essence(first + rig.run(0.1)) == essence(messages)


def test_without_transmit_nothing_is_written_and_the_panda_would_block_it_too(rig):
    rig.panda.bulkWrite = raising(AssertionError("written"))
    bus = rig.open(transmit=False)
    rig.panda.controls_allowed = True
    rig.run(1, engaged=True)
    with pytest.raises(can.CanOperationError, match="transmit is off"):
        bus.send(frame())
    assert (bus.status.ready, bus.status.controls_allowed) == (True, False)
    assert (set(rig.asked(SET_MODE)), set(rig.asked(HEARTBEAT))) == ({19}, {0})


def test_firmware_without_the_cars_mode_is_refused_and_not_left_silent(rig):
    rig.panda.modes = COMMA_MODES
    bus = rig.open()
    rig.panda.controls_allowed = True
    rig.run(6)
    assert "lacks the K7's safety mode, 24 (hyundaiCommunity)" in bus.status.reason
    assert bus.status.firmware == "DEV-stand-in-DEBUG"
    assert not bus.status.controls_allowed
    assert rig.asked(SET_MODE) == [24, 19]
    with pytest.raises(can.CanOperationError, match="safety mode"):
        bus.send(frame())
    rig.panda.hear(frame(1))
    assert len(rig.run(0.01)) == 1


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"plugged": False}, "no Panda is plugged in"),
        ({"product": 0xDDEE}, "in its bootloader"),
        ({"modes": ()}, "does not keep a safety mode"),
        ({"versions": bytes([11, 4, 3])}, "unknown packet versions (0b 04 03)"),
        ({"versions": bytes(8)}, "unknown packet versions"),
        ({"versions": b""}, "unknown packet versions"),
        ({"_health": lambda: bytes(20)}, "only 20 bytes"),
        ({"open": raising(usb1.USBErrorAccess())}, "udev rule"),
        ({"claimed": True}, "another program"),
        ({"getDeviceList": raising(OSError("libusb-1.0.so is missing"))}, "libusb-1.0.so"),
    ],
)
def test_a_panda_that_cannot_be_used_says_why(rig, change, said):
    vars(rig.panda).update(change)
    bus = rig.open()
    assert said in bus.status.reason
    with pytest.raises(can.CanOperationError):
        bus.send(frame())
    assert not rig.panda.claimed
    assert not rig.panda.sent


def test_two_pandas_are_not_guessed_between(rig):
    rig.panda.getDeviceList = lambda skip_on_error: [rig.panda] * 2
    assert "2 Pandas" in rig.open().status.reason
    assert not rig.panda.requests


def test_the_numbered_firmware_of_2024_and_2025_is_spoken():
    rig = Rig("2026")
    rig.panda.versions = bytes([16, 4, 5])
    with rig.open() as bus:
        assert bus.status.ready


def test_the_heartbeat_carries_engagement_and_keeps_the_mode(rig):
    bus = rig.open()
    rig.panda.controls_allowed = True
    rig.run(7, engaged=True)
    assert (rig.panda.engaged, bus.status.controls_allowed) == (True, True)
    rig.panda.controls_allowed = False
    rig.run(0.12)
    assert (rig.panda.engaged, bus.status.controls_allowed) == (False, False)
    assert rig.asked(SET_MODE) == [24]


def test_a_panda_that_fell_asleep_while_we_booted_is_woken(rig):
    rig.ticks = 3000
    rig.panda.hear(frame(0, 0x111))
    assert rig.panda.power_save
    rig.bus = rig.panda.bus(transmit=True)
    assert rig.run(0.01) == []
    rig.panda.hear(frame(1))
    assert essence(rig.run(0.01)) == essence([frame(1)])


def test_rejected_frames_are_counted_and_not_received(rig):
    bus = rig.open()
    rig.panda.permits = lambda message: message.channel == 0
    bus.send_all([frame(0), frame(1), frame(2)])
    assert rig.run(0.01) == []
    assert (bus.status.rejected, len(rig.panda.sent)) == (2, 1)


@pytest.mark.parametrize("noticed_by", ["poll", "recv", "send"])
def test_unplugging_and_plugging_in_again(rig, noticed_by):
    bus = rig.open()
    rig.panda.controls_allowed = True
    rig.run(0.3)
    rig.panda.unplug()
    if noticed_by == "send":
        with pytest.raises(can.CanOperationError, match="unplugged"):
            bus.send(frame())
    elif noticed_by == "recv":
        assert bus.recv(0) is None
    else:
        rig.ticks += 11
        bus.poll(True)
    assert (bus.status.reason, bus.status.controls_allowed) == ("the Panda was unplugged", False)
    rig.run(2)
    rig.panda.plug_in()
    rig.run(1.1)
    assert (bus.status.ready, bus.status.controls_allowed, rig.panda.mode) == (True, False, 24)
    assert not rig.panda.sent


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"mode": 17}, "changed to safety mode 17"),
        ({"parameter": 2}, "changed to safety mode 24"),
        ({"heartbeat_lost": True}, "lost our heartbeat"),
        ({"power_save": True}, "lost our heartbeat"),
    ],
)
def test_a_panda_that_leaves_its_mode_is_dropped_and_set_up_again(rig, change, said):
    bus = rig.open()
    vars(rig.panda).update(change)
    rig.run(0.12)
    assert said in bus.status.reason
    rig.run(1)
    assert (bus.status.ready, rig.panda.mode, rig.panda.parameter) == (True, 24, 0)


def test_a_fault_closes_it_for_as_long_as_it_lasts(rig):
    bus = rig.open()
    rig.panda.faults, rig.panda.controls_allowed = 0x40001, True
    rig.run(0.12)
    assert "faults 0x40001" in bus.status.reason
    assert not bus.status.controls_allowed
    rig.panda.faults = 0
    rig.run(0.12)
    assert bus.status.controls_allowed


def test_one_slow_answer_is_borne_and_silence_is_not(rig):
    bus = rig.open()
    rig.panda.controlRead = raising(usb1.USBErrorTimeout())
    rig.run(0.3)
    assert bus.status.ready
    rig.run(0.4)
    assert bus.status.reason == "the Panda does not answer"
    assert not rig.panda.claimed


def test_after_a_freeze_nothing_is_sent_on_old_health_and_no_old_frame_is_fresh(rig):
    bus = rig.open()
    rig.panda.hear(frame())
    rig.ticks += 100
    with pytest.raises(can.CanOperationError, match="does not answer"):
        bus.send(frame())
    assert rig.run(0.01) == []
    assert bus.status.ready


def test_half_a_write_never_joins_a_later_frame(rig):
    bus, write = rig.open(), rig.panda.bulkWrite

    def cut_short(endpoint, data, timeout):
        write(endpoint, data[:9], timeout)
        raise usb1.USBErrorTimeout

    rig.panda.bulkWrite = cut_short
    with pytest.raises(can.CanOperationError, match="USB link failed"):
        bus.send(frame(address=1))
    rig.panda.bulkWrite = write
    rig.run(1.1)
    bus.send(frame(address=2))
    assert essence(rig.panda.sent) == essence([frame(address=2)])


def test_a_corrupt_stream_is_reset():
    rig = Rig("2026")
    with rig.open() as bus:
        rig.panda.bulkRead = lambda *_: bytes.fromhex("00 08 00 00 00 00")
        assert rig.run(0.01) == []
        assert "checksum" in bus.status.reason
        del rig.panda.bulkRead
        rig.run(1)
        rig.panda.hear(frame())
        assert essence(rig.run(0.01)) == essence([frame()])


@pytest.mark.parametrize(
    "bad",
    [
        frame(3),
        frame(None),
        frame("can0"),
        frame(address=0x800),
        frame(address=-1),
        frame(data=bytes(12)),
        frame(is_fd=True),
        frame(is_remote_frame=True),
        frame(is_error_frame=True),
    ],
)
def test_a_batch_with_a_frame_that_does_not_fit_is_refused_whole(rig, bad):
    with pytest.raises(can.CanOperationError):
        rig.open().send_all([frame(), bad])
    assert not rig.panda.sent


def test_draining_a_bus_that_never_rests_ends(rig):
    bus, read = rig.open(), rig.panda.bulkRead
    rig.panda.bulkRead = lambda *given: rig.panda.hear(frame()) or read(*given)
    assert len(rig.run(0.03)) == 3
    assert [bus.recv(30).channel for _ in range(2)] == [0, 0]


def test_shutting_down_gives_the_car_back_for_good(rig):
    bus = rig.open()
    bus.shutdown()
    rig.run(2)
    assert (rig.panda.mode, rig.panda.claimed, bus.status.ready) == (19, False, False)


def test_poll_does_not_wait_for_a_handshake_and_shutdown_undoes_one():
    panda, answer = UsbPanda(lambda: 0.0), threading.Event()
    panda.open = lambda: answer.wait() and panda
    bus = PandaBus(transmit=True, context=panda)
    bus.poll(False)
    bus.poll(False)
    assert bus.status.reason == "connecting to the Panda"
    answer.set()
    bus.shutdown()
    assert [value for request, value, _ in panda.requests if request == SET_MODE] == [24, 19]
