"""What every layer shares: cases, views, designs, recipes, options and results."""
