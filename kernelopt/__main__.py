"""Run the command as `python -m kernelopt`."""

from kernelopt.cli import main

if __name__ == "__main__":
    main()
