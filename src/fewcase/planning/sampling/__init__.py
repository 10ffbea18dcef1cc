"""Drawing fitted classifiers, mostly without drawing cases, and finding their true accuracy."""
