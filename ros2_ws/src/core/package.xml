<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot_core</name>
  <version>0.1.0</version>
  <description>What a daemon is, topics, settings, the ROS 2 and lockstep hosts, bags and camera geometry.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>beampilot_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rosidl_runtime_py</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- Missing from Ubuntu 24.04, or too old there: `make ros` installs these. -->
    <pip_depend>av</pip_depend>
    <pip_depend>mcap</pip_depend>
    <pip_depend>opencv-python-headless</pip_depend>
    <pip_depend>rosbags</pip_depend>
    <pip_depend>ruamel.yaml</pip_depend>
  </export>
</package>
