"""Other tools' Python interfaces. Users import them as `groundspan.detector` and `groundspan.hallucinations`."""
