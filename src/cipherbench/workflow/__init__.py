"""What the rules in `workflows/rules` plan with, and the bodies of their jobs."""
