"""What stands behind `groundspan.hallucinations`."""
