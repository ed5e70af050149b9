"""What the writer and the reader of bags agree on, beyond rosbag2's own format."""

from beampilot_core import msgs, topics
from beampilot_core.topics import Topic

# Raise this only for a change that older releases would misread. New topics and fields are none.
FORMAT = 1
OWNER = "beampilot"  # the name of the MCAP metadata record that holds the format

VIDEO = Topic("camera/video", msgs.CompressedImage, topics.EVENT, "The preview in H.264.")
