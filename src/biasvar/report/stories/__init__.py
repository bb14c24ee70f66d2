"""What each kind of result has to say, as plain data that every view lays out."""
