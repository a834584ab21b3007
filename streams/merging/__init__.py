"""What each type of event does to the state. Every rule gives the same result in any order."""
