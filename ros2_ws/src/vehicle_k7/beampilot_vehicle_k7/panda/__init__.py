"""A comma Panda over USB, as a python-can bus."""
