"""Search for drives that the stack fails: draw scenarios, steer toward near misses, shrink."""
