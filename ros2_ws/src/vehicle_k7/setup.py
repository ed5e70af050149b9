from setuptools import find_packages, setup

NAME = "beampilot_vehicle_k7"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    package_data={f"{NAME}.car": ["k7.dbc"]},
    entry_points={
        "console_scripts": [
            f"board = {NAME}.board.board:Board.main",
            f"board_camera = {NAME}.camera.board_camera:BoardCamera.main",
            f"panda_can = {NAME}.car.panda_can:PandaCan.main",
            f"usb_camera = {NAME}.camera.usb_camera:UsbCamera.main",
        ]
    },
)
