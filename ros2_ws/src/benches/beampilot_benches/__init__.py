"""The simulator dressed as BeamNG.drive or as a K7, and closed-loop replay."""
