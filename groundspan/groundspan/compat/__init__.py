"""Other tools' interfaces. Users import `groundspan.detector` and `groundspan.hallucinations`."""
