"""From what users have to `Cases`."""
