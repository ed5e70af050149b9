<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot_perception</name>
  <version>0.1.0</version>
  <description>The driving model, calibration, radar, blind spots and lead fusion.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>beampilot_core</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
