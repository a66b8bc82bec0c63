"""What a question is, and the rules it lives by. No I/O, and no import from the rest of us."""
