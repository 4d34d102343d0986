"""What a run tells the world while it goes on: its news, a webhook, its health and its report."""
