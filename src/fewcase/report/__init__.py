"""Text, figures and pages. This layer shows results and computes none."""
