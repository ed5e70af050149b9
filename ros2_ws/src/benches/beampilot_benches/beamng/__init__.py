"""A stand-in for BeamNG.drive, which runs the real mod under LuaJIT around the simulator's car."""
