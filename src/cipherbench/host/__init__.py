"""This machine, the plug-ins on it, and the sources that this installation was built from."""
