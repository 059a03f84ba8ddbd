"""A language model reviews the whole run, and code checks the proof of all that it says."""
