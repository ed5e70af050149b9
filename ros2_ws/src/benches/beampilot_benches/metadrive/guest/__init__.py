"""What runs in MetaDrive's own Python, where nothing else of beampilot can be imported.

Only built-in types cross over, in our map frame. That is Panda3D's too; MetaDrive's mirrors y.
"""
