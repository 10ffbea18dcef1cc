"""The regions and maps of a study of scans."""
