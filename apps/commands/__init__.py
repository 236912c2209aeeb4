"""What the command line needs beyond one picture: folders, books and progress."""
