"""What the schematics and descriptive tables of several papers are drawn with."""
