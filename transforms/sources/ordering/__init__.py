"""Putting more posts in order than memory holds."""
