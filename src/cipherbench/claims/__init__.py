"""The papers' claims, and the rule that gives each its verdict."""
