"""From brain scans to `Cases`. nibabel is imported only to open a file."""
