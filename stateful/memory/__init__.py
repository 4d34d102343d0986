"""What a detector remembers: recent posts as bags of terms, their words, and the stream's past."""
