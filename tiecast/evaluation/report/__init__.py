"""What `tiecast evaluate` shows: one outline, for the terminal and for a web page."""
