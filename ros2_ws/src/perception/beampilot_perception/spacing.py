"""Give a model that reads motion an earlier picture that is rightly spaced, at any frame rate."""

from collections import deque

import cv2
import numpy as np

from beampilot_core.arrays import Pixels

NEAR_ENOUGH = 0.1  # the share of the spacing by which a real picture may be off
MAX_BRIDGED = 0.075  # s; across a wider gap the road's flow cannot be followed


class EarlierPictures:
    """Holds the packed views of the last `spacing` seconds, and one more."""

    def __init__(self, spacing: float) -> None:
        self._spacing = spacing
        self._pictures: deque[tuple[float, Pixels]] = deque()

    def partner_of(self, time: float, planes: Pixels) -> Pixels | None:
        """Take a picture in, and return the one from `spacing` before it, if that can be had."""
        pictures, wanted = self._pictures, time - self._spacing
        if pictures and pictures[-1][0] == time:
            pictures.pop()
        pictures.append((time, planes))
        while len(pictures) > 1 and pictures[1][0] <= wanted:
            pictures.popleft()
        if len(pictures) == 1:
            return None
        near, far = sorted((pictures[0], pictures[1]), key=lambda each: abs(each[0] - wanted))
        if abs(near[0] - wanted) <= NEAR_ENOUGH * self._spacing:
            return near[1]
        if pictures[0][0] > wanted or abs(far[0] - near[0]) > MAX_BRIDGED:
            return None
        share = (wanted - near[0]) / (far[0] - near[0])
        return np.stack([_between(a, b, share) for a, b in zip(near[1], far[1], strict=True)])


def _between(near: Pixels, far: Pixels, share: float) -> Pixels:
    """Return one view's planes, moved a share of the way along their flow toward `far`."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    tracker.setFinestScale(1)
    flow = tracker.calc(near[0], far[0], np.zeros((*near[0].shape, 2), np.float32))
    u, v = (np.indices(near[0].shape)[::-1] - share * flow.transpose(2, 0, 1)).astype(np.float32)
    moved = [cv2.remap(plane, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for plane in near]
    return np.array(moved, np.uint8)
