"""What stands behind `groundspan.detector`."""
