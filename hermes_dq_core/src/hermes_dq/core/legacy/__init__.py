"""What the older plugin's users rely on. The only place where the core names a platform."""
