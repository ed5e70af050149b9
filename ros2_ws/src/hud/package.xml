<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot_hud</name>
  <version>0.1.0</version>
  <description>The HUD with its window, sounds and video, the web console and the drive report.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>beampilot_core</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
