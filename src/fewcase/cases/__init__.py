"""From what users have to `Cases`, and the checks on them."""
