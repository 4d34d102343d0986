"""What time it is in a stream, and the posts that wait for it."""
