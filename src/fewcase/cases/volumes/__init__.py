"""Brain scans as cases. Only `files` imports nibabel, and only when a file is opened."""
