"""The Panda's two stream formats, against known bytes and the stand-in's separate encoder."""

import contextlib

import can
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_benches.panda_usb import UsbPanda
from beampilot_vehicle_k7.panda.streams import CheckedStream, CountedStream, Frame, StreamError

LKAS11 = Frame(1, 0x340, bytes.fromhex("0c00640c5000cc00"))
STREAMS = {"2022": CountedStream, "2026": CheckedStream}
LENGTHS = (*range(9), 12, 16, 20, 24, 32, 48, 64)
FRAMES = st.lists(
    st.builds(
        Frame,
        st.integers(0, 2),
        st.integers(0, 2**29 - 1),
        st.sampled_from(LENGTHS).flatmap(lambda size: st.binary(min_size=size, max_size=size)),
        *[st.booleans()] * 3,
    ),
    max_size=30,
)


def from_firmware(generation, frames):
    panda = UsbPanda(lambda: 0.0, generation)
    panda.claimInterface(0)
    for bus, address, data, extended, returned, rejected in frames:
        message = can.Message(
            arbitration_id=address, is_extended_id=extended, channel=bus, data=data
        )
        panda.hear(message, returned=returned, rejected=rejected)
    return panda.bulkRead(0x81, 16384, 1)


@pytest.mark.parametrize(
    ("stream", "header"),
    [(CountedStream, "00 82 00 1a 00 00"), (CheckedStream, "82 00 1a 00 00 60")],
)
def test_a_steering_frame_has_the_bytes_that_commas_library_gives(stream, header):
    wire = bytes.fromhex(header) + LKAS11.data
    assert stream().encode([LKAS11]) == wire
    assert stream().decode(wire) == [LKAS11]


@pytest.mark.parametrize(("generation", "step"), [("2022", 64), ("2026", 1)])
@settings(max_examples=60)
@given(FRAMES, st.lists(st.integers(0, 40)))
def test_frames_survive_any_split_into_reads(generation, step, frames, lengths):
    wire, stream, decoded = from_firmware(generation, frames), STREAMS[generation](), []
    for length in (*lengths, len(wire)):
        decoded += stream.decode(wire[: length * step])
        wire = wire[length * step :]
    assert decoded == frames


@settings(max_examples=60)
@given(FRAMES, st.integers(0, 20))
def test_a_lost_packet_invents_no_frame_and_the_next_transfer_is_whole(frames, lost):
    wire, stream = from_firmware("2022", frames), CountedStream()
    decoded = stream.decode(wire[: 64 * lost] + wire[64 * (lost + 1) :])
    assert decoded == frames[: len(decoded)]
    assert stream.decode(from_firmware("2022", frames)) == frames


@pytest.mark.parametrize("bit", [bit for bit in range(14 * 8) if not 4 <= bit < 8])
def test_any_flipped_bit_outside_the_length_is_caught(bit):
    wire = bytearray(from_firmware("2026", [LKAS11]))
    wire[bit // 8] ^= 1 << bit % 8
    with pytest.raises(StreamError):
        CheckedStream().decode(bytes(wire))


@pytest.mark.parametrize("kind", STREAMS.values())
@settings(max_examples=60)
@given(st.lists(st.binary(max_size=200), max_size=6))
def test_noise_gives_no_more_than_it_holds_and_no_other_error(kind, reads):
    stream, frames = kind(), []
    with contextlib.suppress(StreamError):
        for read in reads:
            frames += stream.decode(read)
    assert sum(5 + len(frame.data) for frame in frames) <= sum(map(len, reads))
