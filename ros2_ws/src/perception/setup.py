from setuptools import find_packages, setup

NAME = "beampilot_perception"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={NAME: ["models/*.onnx"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "bsm = beampilot_perception.bsm:Bsm.main",
            "calibration = beampilot_perception.calibration.node:Calibration.main",
            "model = beampilot_perception.model:Model.main",
            "radar = beampilot_perception.radar:Radar.main",
            "tracker = beampilot_perception.tracking.node:Tracker.main",
        ]
    },
)
