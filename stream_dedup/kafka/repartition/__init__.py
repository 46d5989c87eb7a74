"""`--tasks`: a spreader sends each record to its scope's task, through the repartition topic."""
