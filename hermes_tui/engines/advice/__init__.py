"""Changes that would save money, each found by replaying the user's own history."""
