"""The KIA K7: CAN, the Panda and the MaixCAM2."""
