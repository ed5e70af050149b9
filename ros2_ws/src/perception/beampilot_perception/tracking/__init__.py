"""The one multi-object tracker: every sensor feeds one list of objects."""
