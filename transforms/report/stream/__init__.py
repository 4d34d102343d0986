"""What the page of a stream run carries. `data.py` puts it together, for static/stream/run.js."""
