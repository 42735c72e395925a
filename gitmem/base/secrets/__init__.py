"""The ways to find a secret in text, a module for each. `gitmem/base/redact.py` combines them."""
