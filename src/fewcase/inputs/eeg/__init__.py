"""From EEG recordings to `Cases`. MNE is imported only to open a file."""
