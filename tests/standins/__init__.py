"""Loopback stand-ins for the services a gateway talks to. Each refuses what its service refuses."""
