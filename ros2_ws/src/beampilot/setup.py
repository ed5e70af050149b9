from pathlib import Path

from setuptools import find_packages, setup

NAME = "beampilot"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
        (f"share/{NAME}/rviz", ["rviz/beampilot.rviz"]),
    ],
    entry_points={
        "console_scripts": [
            "beampilot = beampilot.cli:main",
            "recorded_camera = beampilot.replay.recorded_camera:RecordedCamera.main",
            "recorded_can = beampilot.replay.recorded_can:RecordedCan.main",
            "replay = beampilot.replay.node:Replay.main",
        ]
    },
)
