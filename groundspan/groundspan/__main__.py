"""`python -m groundspan`."""

from groundspan.cli import main

if __name__ == "__main__":
    main()
