"""What a request carries, what that costs, and what to change."""
