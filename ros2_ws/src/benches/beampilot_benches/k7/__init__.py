"""The simulator dressed as a KIA K7 on three CAN buses."""
