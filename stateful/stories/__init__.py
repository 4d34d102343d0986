"""Stories: topics that outlive the agents, and what is known of each."""
