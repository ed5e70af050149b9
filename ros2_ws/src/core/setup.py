from setuptools import find_packages, setup

NAME = "beampilot_core"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "container = beampilot_core.ros.container:main",
            "recorder = beampilot_core.recorder:Recorder.main",
        ]
    },
)
