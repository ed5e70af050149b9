<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot</name>
  <version>0.1.0</version>
  <description>A camera-based driving stack: its graphs, launch files and command line.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>beampilot_beam_bridge</exec_depend>
  <exec_depend>beampilot_benches</exec_depend>
  <exec_depend>beampilot_core</exec_depend>
  <exec_depend>beampilot_hud</exec_depend>
  <exec_depend>beampilot_navigation</exec_depend>
  <exec_depend>beampilot_perception</exec_depend>
  <exec_depend>beampilot_planning</exec_depend>
  <exec_depend>beampilot_simulator</exec_depend>
  <exec_depend>beampilot_vehicle_k7</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>

  <test_depend>cv_bridge</test_depend>
  <test_depend>iproute2</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>ros2bag</test_depend>
  <test_depend>ros2node</test_depend>
  <test_depend>ros2param</test_depend>
  <test_depend>ros2run</test_depend>
  <test_depend>ros2service</test_depend>
  <test_depend>rosbag2_storage_mcap</test_depend>
  <test_depend>tf2_ros_py</test_depend>
  <test_depend>xvfb</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- Missing from Ubuntu 24.04, or too old there: `make ros` installs these. -->
    <pip_depend>av</pip_depend>
    <pip_depend>distributed</pip_depend>
    <pip_depend>joblib</pip_depend>
    <pip_depend>opencv-python-headless</pip_depend>
    <pip_depend>pillow</pip_depend>
  </export>
</package>
