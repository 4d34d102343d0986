"""From a record of any container to a row: its id, text and time."""
