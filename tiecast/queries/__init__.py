"""What the client answers, one question a file."""
