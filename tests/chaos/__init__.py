"""The chaos run: a real gateway that keeps being killed, on a platform that keeps failing."""
