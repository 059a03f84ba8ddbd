"""The checks that need no contract."""
