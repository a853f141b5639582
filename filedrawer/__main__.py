import sys

from filedrawer.cli import main

if __name__ == "__main__":
    sys.exit(main())
