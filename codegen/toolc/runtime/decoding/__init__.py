"""From the arguments as they were sent to plain JSON values."""
