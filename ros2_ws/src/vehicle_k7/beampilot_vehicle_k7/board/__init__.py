"""The Sipeed MaixCAM2: its camera, screen, speaker and IMU."""
