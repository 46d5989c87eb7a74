"""From verdicts to committed output records and dead letters."""
