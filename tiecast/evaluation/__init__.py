"""`tiecast evaluate`: from event files to the results of the experiments."""
